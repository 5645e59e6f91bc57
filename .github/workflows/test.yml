name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - run: rustup update --no-self-update stable
      # The other systems use whatever adapter the runner has, and skip the GPU tests without one.
      - name: Install a software Vulkan driver
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y mesa-vulkan-drivers libvulkan1
          echo STREAMSWEEP_REQUIRE_GPU=1 >> "$GITHUB_ENV"
      - run: cargo run --release --locked -- devices
      - run: cargo test --release --locked
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: python -m pip install ./python pytest plotly polars "dask[distributed]"
      - run: python -m pytest python/tests
