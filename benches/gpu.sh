#!/usr/bin/env bash
# Times the main job on a GPU and on the CPU, checks the GPU's bits, and times other workloads beside the CPU, JAX and a
# CUDA kernel. It takes under 8 minutes, and needs no network.
# Usage: benches/gpu.sh [--device NAME] [--data A9A] [--size SIZE] [--tune [TUNING]...] [--workload NAME]
# STREAMSWEEP names another binary than the release build, and PYTHON another interpreter than python3.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
program=${STREAMSWEEP:-$root/target/release/streamsweep}
if ! command -v "$program" >/dev/null; then
    echo "error: there is no $program; run cargo build --release, or set STREAMSWEEP" >&2
    exit 2
fi
exec "${PYTHON:-python3}" "$root/benches/gpu.py" "$program" "$@"
