"""Concept linking: normalisation, the matching cascade and antecedents."""
