#!/usr/bin/env bash
# Prints, one a line, the flags with which `full` starts an embedded Flink cluster of parallelism 2:
#   beam-aao full $(scripts/flink_flags.sh) --input ...
# Flink does not support Java 25. Set JAVA17_HOME if Java 17 is not under /usr/lib/jvm.
set -euo pipefail
shopt -s nullglob
root=$(cd "$(dirname "$0")/.." && pwd)

jars=("$root"/.tools/beam-runners-flink-2.2-job-server-*.jar)
launchers=(${JAVA17_HOME:+"$JAVA17_HOME/bin/java"} /usr/lib/jvm/*17*/bin/java)
if [ ${#jars[@]} = 0 ] || [ ${#launchers[@]} = 0 ]; then
  echo "Beam's Flink job server or Java 17 is missing; run scripts/install_flink.sh" >&2
  exit 1
fi
printf '%s\n' --runner=FlinkRunner --environment_type=LOOPBACK --parallelism=2 --number_of_execution_retries=1 \
  "--flink_job_server_jar=${jars[-1]}" "--job_server_java_launcher=${launchers[0]}" \
  --job_server_jvm_properties=--add-opens=java.base/java.{lang,nio,util}=ALL-UNNAMED
