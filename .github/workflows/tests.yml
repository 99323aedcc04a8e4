name: tests

on:
  push:
    branches: ["**"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    # The steps do not use the Makefile, because Windows has neither make nor .venv/bin.
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install the stable Rust toolchain
        run: |
          rustup toolchain install stable --profile minimal --no-self-update
          rustup default stable
      - name: Create a virtual environment
        # The tests expect the `partita` command in the interpreter's directory. On Windows, that holds
        # only in a virtual environment.
        run: |
          python -m venv "$RUNNER_TEMP/venv"
          echo "$RUNNER_TEMP/venv/${{ runner.os == 'Windows' && 'Scripts' || 'bin' }}" >> "$GITHUB_PATH"
      - name: Build and install the package and the test dependencies
        # `--group` requires pip 25.1.
        run: |
          python -m pip install "pip>=25.1"
          python -m pip install --group test .
      - name: Run the Rust tests
        run: cargo test --locked --package partita-core --package partita-memory
      - name: Run the Python tests
        run: python -m pytest --quiet
