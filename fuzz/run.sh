#!/usr/bin/env bash
# Fuzzes one target with libFuzzer, on a stable toolchain. The stored samples seed its corpus.
# Usage: fuzz/run.sh data|experiment|model|checkpoint [SECONDS]
set -euo pipefail
cd "$(dirname "$0")"

host=$(rustc --print host-tuple)
target=${CARGO_TARGET_DIR:-../target/fuzz}
coverage=-Cllvm-args=-sanitizer-coverage
RUSTFLAGS="-Cpasses=sancov-module $coverage-level=4 $coverage-inline-8bit-counters $coverage-pc-table \
$coverage-trace-compares --cfg fuzzing -Cllvm-args=-simplifycfg-branch-fold-threshold=0 $coverage-stack-depth \
-Cdebug-assertions -Ccodegen-units=1" cargo build --release --examples --target "$host" --target-dir "$target" \
    --config 'profile.release.debug="line-tables-only"'

mkdir -p "corpus/$1" artifacts
samples=../tests/fixtures/v1
case $1 in
data) for file in $samples/data.csv ../tests/fixtures/cases/* ../experiments/data/zoo.svm; do
    [ -f "$file" ] || continue
    { printf '\0'; head -n 12 "$file"; } >"corpus/data/$(basename "$file")"
done ;;
experiment) cp ../experiments/*.toml $samples/experiment.toml corpus/experiment ;;
model) cp $samples/weights.json $samples/results/model.json corpus/model ;;
checkpoint) for file in $samples/interrupted/checkpoint/*.bin; do head -c -8 "$file" >"corpus/checkpoint/$(basename "$file")"; done ;;
esac
"$target/$host/release/examples/$1" "corpus/$1" -artifact_prefix=artifacts/ -max_total_time="${2:-600}" \
    -malloc_limit_mb=512 -timeout=20
