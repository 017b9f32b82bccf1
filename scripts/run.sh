#!/usr/bin/env bash
# Sets up .venv/ and runs the main job. Arguments are flags of `full`.
set -euo pipefail
root=$(dirname "$0")/..
"$root/scripts/install.sh"
exec "$root/.venv/bin/python" -m pipelines.full --runner=DirectRunner "$@"
