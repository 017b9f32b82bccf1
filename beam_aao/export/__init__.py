"""Exports of a finished run: graphs, publishable aggregates and BigQuery tables."""
