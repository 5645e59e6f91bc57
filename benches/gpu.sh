#!/usr/bin/env bash
# Checks a GPU's bits, then times it beside the CPU, JAX and a CUDA kernel, in under 8 minutes and with no network.
# Usage: benches/gpu.sh [--device NAME] [--size SIZE] [--tune [TUNING]...] [--workload NAME]
# STREAMSWEEP names another binary than the release build, and PYTHON another interpreter than python3.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
program=${STREAMSWEEP:-$root/target/release/streamsweep}
if ! command -v "$program" >/dev/null; then
    echo "error: there is no $program; run cargo build --release, or set STREAMSWEEP" >&2
    exit 2
fi
exec "${PYTHON:-python3}" "$root/benches/gpu.py" "$program" "$@"
