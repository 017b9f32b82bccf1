#!/usr/bin/env bash
# Installs what an embedded Flink cluster needs: Beam's job server, into .tools/, and Java 17 (Debian or Ubuntu).
# Needs Maven and the project's .venv. Exits with a non-zero status if either part cannot be installed.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/flink_flags.sh >/dev/null 2>&1 && exit 0
beam_version=$(.venv/bin/python -c 'from importlib.metadata import version; print(version("apache-beam"))')
mvn --batch-mode --quiet dependency:copy -DoutputDirectory=.tools \
  -Dartifact="org.apache.beam:beam-runners-flink-2.2-job-server:$beam_version"
if ! scripts/flink_flags.sh >/dev/null 2>&1; then
  sudo=$([ "$(id -u)" = 0 ] || echo sudo)
  $sudo apt-get update
  $sudo apt-get install --yes --no-install-recommends openjdk-17-jre-headless
fi
scripts/flink_flags.sh >/dev/null
