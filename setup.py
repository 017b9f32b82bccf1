"""Entry point for Beam's --setup_file. The package's metadata is in pyproject.toml."""

from setuptools import setup

setup()
