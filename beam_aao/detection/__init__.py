"""Narrative detectors, their comparison across sources, and their explanation (Ganti and others, 2022)."""
