#!/usr/bin/env bash
# Sets up .venv/ with every extra but `gpu`, and runs the tests. Arguments are passed to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
export PATH="$PWD/.tools/uv/bin:$PATH"  # the wheel test calls uv
scripts/install.sh torch,research,reddit,gcp,dev
OMP_NUM_THREADS=1 exec .venv/bin/python -m pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile "$@"
