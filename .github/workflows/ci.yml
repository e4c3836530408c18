name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      # The committed PTX is this compiler's output, byte for byte.
      - run: |
          rustup toolchain install 1.95.0 --profile minimal --component clippy,rustfmt,rust-src
          rustup default 1.95.0
      - uses: mamba-org/setup-micromamba@v2
      - run: |
          export PATH="$(dirname "$MAMBA_EXE"):$PATH"
          bash .ci/run

  cpu-tests:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95.0 --profile minimal
      - run: cargo +1.95.0 xtask test

  wheels:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.10"
      # On Linux this builds in a container with an old glibc, so that the wheel runs on old systems.
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out target/wheels
          manylinux: "2_28"
          rust-toolchain: 1.95.0
      - run: pip install --requirement python/tests/requirements.txt
      - run: pip install --no-index --no-deps --find-links target/wheels gpumat
      - run: python -m pytest --quiet
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}
          path: target/wheels
