"""Readers for local and remote input files. Local paths need no Beam."""
