"""Training, distillation, calibration and export of the narrative model. Requires the `torch` extra."""
