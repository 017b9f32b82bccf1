"""The optimizer loop, with selection of the best epoch and resumable checkpoints."""

import random
import sys
import time
from collections.abc import Callable, Sequence
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from beam_aao.models.torch_model import TorchModel
from beam_aao.training.batches import BatchDataset, plan_epoch
from beam_aao.training.losses import MultitaskLoss
from beam_aao.training.settings import TrainingSettings
from beam_aao.training.targets import Example

CHECKPOINT_INTERVAL_SECONDS = 300
HEAD_LEARNING_RATE, WARMUP_FRACTION = 8e-4, 0.06
TOKEN_BUDGETS = {"cpu": 768, "cuda": 65_536}
# The default peak learning rate, by the largest hidden size that it applies to.
LEARNING_RATES = {512: 2.5e-4, 2**31: 6e-5}


def create_optimizer(model: TorchModel, settings: TrainingSettings) -> torch.optim.Optimizer:
    hidden_size = model.network.encoder.config.hidden_size
    encoder_rate = settings.learning_rate or next(rate for size, rate in LEARNING_RATES.items() if hidden_size <= size)
    groups: dict[tuple[float, float], list[torch.Tensor]] = {}
    for name, parameter in model.network.named_parameters():
        rate = encoder_rate if name.startswith("encoder.") else HEAD_LEARNING_RATE
        groups.setdefault((rate, 0.02 * (parameter.ndim > 1)), []).append(parameter)
    return torch.optim.AdamW(
        [{"params": items, "lr": rate, "weight_decay": decay} for (rate, decay), items in groups.items()],
        betas=(0.9, 0.98),
        fused=True,
    )


def save_atomically(state: object, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_suffix(".tmp")
    torch.save(state, temporary_path)
    temporary_path.replace(path)


def optimize_model(
    model: TorchModel,
    examples: Sequence[Example],
    settings: TrainingSettings,
    score_model: Callable[[], float],
    checkpoint_path: Path | None,
) -> None:
    """Train `model` in place, and leave it with the weights of the epoch that `score_model` rates highest."""
    network, device_type = model.network, model.network.transitions.device.type
    generator = random.Random(settings.seed)
    epochs = [plan_epoch(examples, settings.batch_size, generator) for _ in range(settings.epochs)]
    plan, epoch_ends = list(chain.from_iterable(epochs)), list(accumulate(map(len, epochs)))
    loss, optimizer = MultitaskLoss(network, examples, settings), create_optimizer(model, settings)
    scheduler = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (WARMUP_FRACTION * len(plan) + 1), 1 - step / len(plan))
    )
    components: dict[str, Any] = {"network": network, "optimizer": optimizer, "scheduler": scheduler}
    progress: dict[str, Any] = {"step": 0, "best_score": -1.0, "best_state": None}
    if checkpoint_path and checkpoint_path.exists():
        checkpoint = torch.load(checkpoint_path, map_location="cpu")
        progress = checkpoint["progress"]
        for name, component in components.items():
            component.load_state_dict(checkpoint[name])
    first_step = progress["step"]
    loader = torch.utils.data.DataLoader(
        BatchDataset(examples, plan, model.text_encoder, TOKEN_BUDGETS[device_type]),
        batch_size=None,
        sampler=range(first_step, len(plan)),
        num_workers=4 if device_type == "cuda" else 0,
        multiprocessing_context="fork" if device_type == "cuda" else None,
    )
    if device_type == "cpu":  # attention dropout disables the fused CPU attention kernel
        for name, module in network.encoder.named_modules():
            if name.endswith("attention.self.dropout"):
                module.p = 0
    torch.set_flush_denormal(True)  # denormal gradients slow each CPU epoch more than the last
    checkpoint_time = time.monotonic()
    network.train()
    batches = tqdm(loader, "training", len(plan), initial=first_step, unit="step", mininterval=5)
    for step, batch in enumerate(batches, first_step + 1):
        torch.default_generator.manual_seed(settings.seed * len(plan) + step)  # dropout repeats after a resume
        loss.compute(batch).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        scheduler.step()
        optimizer.zero_grad()
        if step in epoch_ends:
            score = score_model()
            network.train()
            batches.write(
                f"epoch {epoch_ends.index(step) + 1} of {settings.epochs}: validation score {score:.4f}", sys.stderr
            )
            if score >= progress["best_score"]:
                best_state = {name: tensor.clone() for name, tensor in network.state_dict().items()}
                progress |= {"best_score": score, "best_state": best_state}
        if checkpoint_path and time.monotonic() - checkpoint_time >= CHECKPOINT_INTERVAL_SECONDS:
            states = {name: component.state_dict() for name, component in components.items()}
            save_atomically(states | {"progress": progress | {"step": step}}, checkpoint_path)
            checkpoint_time = time.monotonic()
    torch.set_flush_denormal(False)
    network.load_state_dict(progress["best_state"])
