"""A run of the main job: its settings, output directory, staging files, manifest and runner."""
