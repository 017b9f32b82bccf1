"""Beam transforms and model handlers."""

import importlib

from beam_aao.runs.resources import hide_modules

# Beam's RunInference module imports its optional model manager, and with it torch and SciPy where they are installed:
# seconds of start-up and hundreds of megabytes in every process. Beam imports the manager again when it needs it.
with hide_modules("apache_beam.ml.inference.model_manager"):
    importlib.import_module("apache_beam.ml.inference.base")
