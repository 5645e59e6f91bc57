#!/usr/bin/env bash
# Builds streamsweep, installs its peers in a virtual environment, and times them side by side.
# Usage: benches/run.sh DATA_FOLDER [WORKLOAD]...
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
peers=$root/target/peers
cargo build --release --locked --bins --bench parse --manifest-path "$root/Cargo.toml"
[ -x "$peers/bin/python" ] || python3 -m venv "$peers"
"$peers/bin/pip" install --quiet --disable-pip-version-check --requirement "$root/benches/requirements.txt" "$root/python"

for script in loading live proportion; do
    if [ "$#" = 1 ] || [ "${2:-}" = "$script" ]; then
        "$peers/bin/python" "$root/benches/$script.py" "$root/target/release/streamsweep"
    fi
done

# OpenBLAS gets one thread, and is free to choose its kernels for this CPU.
exec env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 \
    "$peers/bin/python" "$root/benches/compare.py" "$root/target/release/streamsweep" "$@"
