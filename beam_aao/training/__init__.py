"""Training, distillation, calibration and export of the narrative model. Requires the `torch` extra."""

import os

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # read when huggingface_hub is imported
