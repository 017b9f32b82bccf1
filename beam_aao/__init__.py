"""Agent-action-outcome graphs from health stories.

The public names are imported on first use, so that importing the package loads neither Beam nor torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from beam_aao.analysis import analyze_texts
    from beam_aao.transforms.graphs import BuildNarrativeGraphs
    from udfs.errors import UsageError

__all__ = ["BuildNarrativeGraphs", "UsageError", "analyze_texts"]

_MODULE_NAMES = {
    "BuildNarrativeGraphs": "beam_aao.transforms.graphs",
    "UsageError": "udfs.errors",
    "analyze_texts": "beam_aao.analysis",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_NAMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULE_NAMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
