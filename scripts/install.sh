#!/usr/bin/env bash
# Installs the project into .venv/, with the extras of the first argument ("torch,research"), on Python 3.14.
# uv provides that Python. Where uv is absent, it is installed into .tools/ first.
set -euo pipefail
cd "$(dirname "$0")/.."

export PATH="$PWD/.tools/uv/bin:$PATH"
if ! uv --version >/dev/null 2>&1; then
  python3 -m pip install --quiet --target .tools/uv uv ||
    curl --fail --location --silent --show-error https://astral.sh/uv/install.sh |
    UV_UNMANAGED_INSTALL="$PWD/.tools/uv/bin" sh
  hash -r
fi
[ -x .venv/bin/python ] || uv venv --quiet .venv
if [ $# = 0 ]; then
  uv pip install --quiet --python .venv --compile-bytecode --editable .
else # compiling all of torch takes minutes
  uv pip install --quiet --python .venv --editable ".[$1]"
fi
