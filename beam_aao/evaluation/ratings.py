"""A random sample of graphs for experts to rate, and the summary of their ratings."""

import random
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, stdev

import pyarrow.compute as pc

from beam_aao.evaluation.pages import write_page
from beam_aao.evaluation.run_tables import open_table
from beam_aao.evaluation.significance import compute_alpha
from beam_aao.evaluation.tables import Row, Tables
from beam_aao.readers.tabular import read_numbered_rows
from schemas.labels import LINK_TYPES, SPAN_TYPES
from udfs.errors import UsageError

DIMENSIONS = ("coherence", "plausibility")
LOWEST_COUNT = 10


def split_fragments(text: str, nodes: Sequence[Row]) -> list[tuple[str, str | None]]:
    """Cut `text` into the spans of `nodes`, each with its type, and the text between them."""
    fragments: list[tuple[str, str | None]] = []
    offset = 0
    spans = [node for node in nodes if node["node_type"] in SPAN_TYPES and node["start_char"] is not None]
    for node in sorted(spans, key=lambda node: node["start_char"]):
        start, end = node["start_char"], node["end_char"]
        fragments += [(text[offset:start], None), (text[start:end], node["node_type"])]
        offset = end
    return [*fragments, (text[offset:], None)]


def read_graphs(run_directory: str, thread_ids: Sequence[str]) -> list[Row]:
    """Return each thread's posts that have an edge, oldest first, with their fragments and edges."""
    posts, nodes, edges = (
        open_table(run_directory, name).to_table(filter=pc.field("thread_id").isin(thread_ids))
        for name in ("posts", "nodes", "edges")
    )
    post_nodes: dict[str, dict[str, Row]] = defaultdict(dict)
    for node in nodes.to_pylist():
        post_nodes[node["post_id"]][node["node_id"]] = node
    post_edges = defaultdict(list)
    for edge in sorted(edges.to_pylist(), key=lambda edge: edge["edge_type"] not in LINK_TYPES):
        source, target = (post_nodes[edge["post_id"]][edge[key]] for key in ("source_id", "target_id"))
        post_edges[edge["post_id"]].append((source, edge["edge_type"], target))
    thread_posts = defaultdict(list)
    for post in posts.sort_by([("created_at", "ascending"), ("post_id", "ascending")]).to_pylist():
        if post["post_id"] in post_edges:
            fragments = split_fragments(post["text"], list(post_nodes[post["post_id"]].values()))
            thread_posts[post["thread_id"]].append({"fragments": fragments, "edges": post_edges[post["post_id"]]})
    return [{"thread_id": thread_id, "posts": thread_posts[thread_id]} for thread_id in thread_ids]


def sample_graphs(run_directory: str, output: str, graph_count: int = 100, seed: int = 0) -> Tables:
    """Write graphs.html and a blank ratings.csv for a random sample of the threads that have a causal link."""
    page_path, sheet_path = Path(output, "graphs.html"), Path(output, "ratings.csv")
    if sheet_path.exists():
        raise UsageError(f"{sheet_path} exists and may hold ratings; choose another --output")
    links = open_table(run_directory, "edges").to_table(["thread_id"], filter=pc.field("edge_type").isin(LINK_TYPES))
    if not (thread_ids := sorted(links["thread_id"].unique().to_pylist())):
        raise UsageError(f"{run_directory} has no graph with a causal link")
    sample = random.Random(seed).sample(thread_ids, min(graph_count, len(thread_ids)))
    page_path.parent.mkdir(parents=True, exist_ok=True)
    write_page("graphs.html", page_path, graphs=read_graphs(run_directory, sample))
    # The sheet holds graph numbers, because a spreadsheet would evaluate or reformat thread ids.
    lines = [f"graph,{','.join(DIMENSIONS)},comment", *(f"{index + 1},,," for index in range(len(sample)))]
    sheet_path.write_text("\n".join(lines) + "\n")
    return {"sample": [{"graphs": len(sample), "eligible": len(thread_ids), "page": str(page_path)}]}


def parse_rating(cell: str) -> float:
    """Parse a rating from 0 to 1, written with a decimal point or a decimal comma."""
    if not 0 <= (rating := float(cell.replace(",", "."))) <= 1:
        raise ValueError
    return rating


def read_ratings(path: str) -> dict[tuple[str, int], float]:
    """Return one rater's ratings by dimension and graph number. Blank cells are left out."""
    ratings = {}
    for line_number, row in read_numbered_rows(path, ("graph", *DIMENSIONS)):
        for dimension in DIMENSIONS:
            if cell := row.get(dimension):
                try:
                    key, rating = (dimension, int(row.get("graph", ""))), parse_rating(cell)
                except ValueError:
                    message = f"graph must be an integer and {dimension} a number from 0 to 1"
                    raise UsageError(f"{path}, line {line_number}: {message}") from None
                if key in ratings:
                    raise UsageError(f"{path}, line {line_number}: graph {key[1]} is rated twice for {dimension}")
                ratings[key] = rating
    if not ratings:
        raise UsageError(f"{path} contains no rating")
    return ratings


def summarize_ratings(sheets: Sequence[str]) -> Tables:
    """Return the mean and sample SD of the graphs' mean ratings, and interval alpha where raters overlap."""
    raters = [read_ratings(path) for path in sheets]
    tables: Tables = {"ratings": [], "lowest": []}
    for dimension in DIMENSIONS:
        codings = [
            (rater, graph, rating)
            for rater, ratings in enumerate(raters)
            for (rated_dimension, graph), rating in ratings.items()
            if rated_dimension == dimension
        ]
        graph_ratings = defaultdict(list)
        for _, graph, rating in codings:
            graph_ratings[graph].append(rating)
        if means := {graph: fmean(values) for graph, values in graph_ratings.items()}:
            tables["ratings"].append(
                {
                    "dimension": dimension,
                    "raters": len({rater for rater, _, _ in codings}),
                    "graphs": len(means),
                    "mean": fmean(means.values()),
                    "sd": stdev(means.values()) if len(means) > 1 else None,
                    "alpha": compute_alpha(codings, is_interval=True),
                }
            )
            lowest_graphs = sorted(means, key=means.__getitem__)[:LOWEST_COUNT]
            tables["lowest"] += [{"dimension": dimension, "graph": g, "mean": means[g]} for g in lowest_graphs]
    return tables
