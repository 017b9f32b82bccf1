"""Metrics, statistics and studies that measure a model against labelled posts."""
