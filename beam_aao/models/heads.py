"""Every head but the tagger. Posts are concatenated, not padded, and read through index inputs."""

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, gelu, pad

from schemas.labels import SEGMENT_LABELS, SPAN_LABELS, SPAN_TYPES
from udfs.model.head_inputs import AGENT_NULL_COUNT, ANTECEDENT_NULL_COUNT, ANTECEDENT_RADIUS

HEAD_SIZE, PAIR_SIZE, MEMORY_SIZE, ATTENTION_HEAD_COUNT = 256, 128, 64, 4
SEGMENT_RADIUS, SPAN_RADIUS, TOKEN_RADIUS, MAX_SEGMENT_DISTANCE = 6, 16, 40, 12
MASKED_LOGIT = -1e4


def gather_rows(values: Tensor, indices: Tensor) -> Tensor:
    return embedding(indices, values)


def compute_prefix_sums(values: Tensor) -> Tensor:
    values = values.float()
    # CUDA scans the last dimension in parallel, and any other sequentially.
    return pad(values.T.contiguous().cumsum(1).T if values.is_cuda else values.cumsum(0), (0, 0, 1, 0))


def pool_mean(prefix_sums: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
    return (gather_rows(prefix_sums, ends) - gather_rows(prefix_sums, starts)) / (ends - starts).clamp(min=1)[:, None]


class LocalAttention(nn.Module):
    """A transformer layer in which each query reads the memory rows within `radius` of its center.

    All attention heads share one narrow projection as key and value, so gathering the neighbours is cheap.
    """

    def __init__(self, memory_size: int, radius: int) -> None:
        super().__init__()
        self.radius = radius
        self.query = nn.Linear(HEAD_SIZE, ATTENTION_HEAD_COUNT * MEMORY_SIZE)
        self.memory = nn.Linear(memory_size, MEMORY_SIZE)
        self.output = nn.Linear(ATTENTION_HEAD_COUNT * MEMORY_SIZE, HEAD_SIZE)
        slopes = torch.linspace(0, 6, ATTENTION_HEAD_COUNT)[:, None] / radius
        self.position_bias = nn.Parameter(-slopes * torch.arange(-radius, radius + 1).abs())
        self.position_values = nn.Parameter(0.1 * torch.randn(2 * radius + 1, MEMORY_SIZE))
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(HEAD_SIZE), nn.Linear(HEAD_SIZE, HEAD_SIZE), nn.GELU(), nn.Linear(HEAD_SIZE, HEAD_SIZE)
        )
        self.dropout, self.norm = nn.Dropout(0.1), nn.LayerNorm(HEAD_SIZE)

    def forward(self, queries: Tensor, memory: Tensor, centers: Tensor, bounds: Tensor) -> Tensor:
        """`bounds` holds, for each query, the half-open range of the memory rows of its own post."""
        indices = centers[:, None] + torch.arange(-self.radius, self.radius + 1, device=centers.device)
        clamped = torch.minimum(torch.maximum(indices, bounds[:, :1]), bounds[:, 1:] - 1)
        neighbors = gather_rows(self.memory(memory), clamped) + self.position_values
        logits = self.query(queries).unflatten(1, (ATTENTION_HEAD_COUNT, -1)) @ neighbors.transpose(1, 2)
        logits = logits * MEMORY_SIZE**-0.5 + self.position_bias + (indices != clamped)[:, None] * MASKED_LOGIT
        queries = queries + self.dropout(self.output((logits.softmax(-1) @ neighbors).flatten(1)))
        return self.norm(queries + self.dropout(self.feed_forward(queries)))


class PairScorer(nn.Module):
    """Scores an (earlier, later) pair of spans: three link classes, then a reference in each direction."""

    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        self.earlier, self.later = nn.Linear(HEAD_SIZE, 2 * PAIR_SIZE), nn.Linear(HEAD_SIZE, 2 * PAIR_SIZE)
        self.gap = nn.Linear(hidden_size, PAIR_SIZE)
        self.span_distance = nn.Embedding(ANTECEDENT_RADIUS + 1, PAIR_SIZE)
        self.segment_distance = nn.Embedding(MAX_SEGMENT_DISTANCE + 1, PAIR_SIZE)
        self.output = nn.Sequential(nn.ReLU(), nn.Linear(PAIR_SIZE, PAIR_SIZE), nn.ReLU(), nn.Linear(PAIR_SIZE, 5))
        for table in (self.span_distance, self.segment_distance):
            nn.init.normal_(table.weight, std=0.1)

    def forward(self, states: Tensor, spans: Tensor, inputs: dict[str, Tensor]) -> Tensor:
        first, second = inputs["pairs"][:, 0], inputs["pairs"][:, 1]
        (first_term, first_factor), (second_term, second_factor) = (
            [gather_rows(half, indices) for half in projection(spans).chunk(2, 1)]
            for projection, indices in ((self.earlier, first), (self.later, second))
        )
        tokens, segments = inputs["span_tokens"], inputs["span_segments"]
        gap_starts = tokens[:, 1].index_select(0, first)
        gap_ends = torch.maximum(tokens[:, 0].index_select(0, second), gap_starts)
        segment_distance = segments.index_select(0, second) - segments.index_select(0, first)
        return self.output(
            first_term
            + second_term
            + first_factor * second_factor
            + pool_mean(compute_prefix_sums(self.gap(states)), gap_starts, gap_ends)
            + self.span_distance(second - first)
            + self.segment_distance(segment_distance.clamp(max=MAX_SEGMENT_DISTANCE))
        ).float()


class Heads(nn.Module):
    """With `has_context=False`, a sentence's labels depend on its own token states alone."""

    def __init__(self, hidden_size: int, has_context: bool) -> None:
        super().__init__()
        self.has_context = has_context
        self.segment_projection = nn.Linear(2 * hidden_size + 3, HEAD_SIZE)
        self.post_projection = nn.Linear(hidden_size + 1, HEAD_SIZE)
        self.segment_context = LocalAttention(HEAD_SIZE, SEGMENT_RADIUS)
        self.segment_heads = nn.ModuleDict({k: nn.Linear(HEAD_SIZE, len(v)) for k, v in SEGMENT_LABELS.items()})
        self.narrative_head = nn.Linear(2 * HEAD_SIZE, 2)
        self.span_projection = nn.Linear(3 * hidden_size + HEAD_SIZE, HEAD_SIZE)
        self.span_type = nn.Embedding(len(SPAN_TYPES), HEAD_SIZE)
        self.token_context = LocalAttention(hidden_size, TOKEN_RADIUS)
        self.span_context = nn.ModuleList(LocalAttention(HEAD_SIZE, SPAN_RADIUS) for _ in range(2))
        self.span_heads = nn.ModuleDict({k: nn.Linear(HEAD_SIZE, len(v)) for k, v in SPAN_LABELS.items()})
        self.null_heads = nn.ModuleDict(
            {"agent": nn.Linear(HEAD_SIZE, AGENT_NULL_COUNT), "antecedent": nn.Linear(HEAD_SIZE, ANTECEDENT_NULL_COUNT)}
        )
        self.pair_scorer = PairScorer(hidden_size)
        nn.init.normal_(self.span_type.weight, std=0.1)

    def forward(self, states: Tensor, inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        """Return the logits of each head of HEAD_ITEMS. `inputs` is the result of `build_head_inputs`."""
        center = states.float().mean(0).detach()  # keeps the prefix sums small enough for float32
        prefix_sums = compute_prefix_sums(states - center)

        def pool_tokens(bounds: Tensor) -> Tensor:
            return pool_mean(prefix_sums, bounds[:, 0], bounds[:, 1]) + center

        def attend_to_neighbors(layer: nn.Module, rows: Tensor, bounds: Tensor) -> Tensor:
            return layer(rows, rows, torch.arange(rows.size(0), device=rows.device), bounds)

        post_tokens, segment_tokens, span_tokens = (inputs[f"{item}_tokens"] for item in ("post", "segment", "span"))
        post_segments, segment_posts = inputs["post_segments"], inputs["segment_posts"]
        post_sizes = (post_tokens[:, 1:] - post_tokens[:, :1]).clamp(max=512).float().log() - 4
        posts = gelu(self.post_projection(torch.cat([pool_tokens(post_tokens), post_sizes], 1)))
        segment_features = [pool_tokens(segment_tokens), gather_rows(states, segment_tokens[:, 0])]
        segments = gelu(
            self.segment_projection(torch.cat([*segment_features, inputs["segment_positions"] * self.has_context], 1))
        )
        if self.has_context:
            segments = segments + gather_rows(posts, segment_posts)
            segments = attend_to_neighbors(self.segment_context, segments, gather_rows(post_segments, segment_posts))
        segment_means = pool_mean(compute_prefix_sums(segments), post_segments[:, 0], post_segments[:, 1])
        logits = {"narrative": self.narrative_head(torch.cat([posts, segment_means], 1))}
        logits |= {task: head(segments) for task, head in self.segment_heads.items()}

        span_features = [
            gather_rows(states, span_tokens[:, 0]),
            gather_rows(states, span_tokens[:, 1] - 1),
            pool_tokens(span_tokens),
            gather_rows(segments, inputs["span_segments"]),
        ]
        spans = gelu(self.span_projection(torch.cat(span_features, 1))) + self.span_type(inputs["span_types"])
        span_posts = segment_posts.index_select(0, inputs["span_segments"])
        spans = self.token_context(spans, states, span_tokens[:, 0], gather_rows(post_tokens, span_posts))
        for layer in self.span_context:
            spans = attend_to_neighbors(layer, spans, gather_rows(inputs["post_spans"], span_posts))
        logits |= {task: head(spans) for task, head in self.span_heads.items()}

        pairs = self.pair_scorer(states, spans, inputs)
        references = pad(pairs[:, 3:].flatten(), (1, 0), value=MASKED_LOGIT)
        for task, head in self.null_heads.items():
            slots = inputs[f"{task}_slots"] + 1
            logits[task] = torch.cat([head(spans).float(), references.gather(0, slots.flatten()).view_as(slots)], 1)
        return logits | {"link": pairs[:, :3]}
