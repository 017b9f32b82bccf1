"""Beam transforms and model handlers."""

import importlib
import sys

# Beam's RunInference module imports its optional model manager, and with it torch and SciPy where they are installed:
# seconds of start-up and hundreds of megabytes in every process. Beam imports the manager again when it needs it.
_MODEL_MANAGER_MODULE = "apache_beam.ml.inference.model_manager"
if _MODEL_MANAGER_MODULE not in sys.modules:
    sys.modules[_MODEL_MANAGER_MODULE] = None  # type: ignore[assignment]
    try:
        importlib.import_module("apache_beam.ml.inference.base")
    finally:
        del sys.modules[_MODEL_MANAGER_MODULE]
