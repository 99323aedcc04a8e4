# Every target sets up what it needs in .venv. PYTHON picks the interpreter (3.11 or later).
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export VIRTUAL_ENV := $(CURDIR)/.venv
export PYO3_PYTHON := $(BIN)/python

.PHONY: build demo test test-checked test-minimum test-spark golden lint fuzz bench bench-everything wheel

demo: build .venv/demo.installed
	$(BIN)/python examples/partition_mesh.py

test: build .venv/test.installed
	cargo test --quiet --package partita-core --package partita-memory
	$(BIN)/pytest --quiet

# The property tests and the golden cases, on a build with debug assertions and overflow checks.
test-checked: build .venv/test.installed
	rm -rf .venv/checked
	$(BIN)/maturin build --quiet --profile checked --out .venv/checked
	$(BIN)/python -m pip install --quiet --no-deps --target .venv/checked/packages .venv/checked/partita-*.whl
	PYTHONPATH=.venv/checked/packages $(BIN)/pytest --quiet -m "hypothesis or checked"

# Records the golden hashes again. Only a change that is meant to alter labels needs it.
golden: build .venv/test.installed
	cd tests && $(BIN)/python -m golden

# The tests of the installed wheel, on the lowest versions that pyproject.toml declares. The manual's
# examples need further libraries, and the quality and golden tests exercise only the Rust core.
test-minimum: wheel
	rm -rf .venv/minimum
	$(PYTHON) -m venv .venv/minimum
	$(BIN)/python -m pip --python .venv/minimum/bin/python install --quiet --group minimum dist/partita-*.whl
	.venv/minimum/bin/pytest --quiet --ignore tests/quality --ignore tests/golden --ignore tests/contract/test_docs.py

# It needs Java 17 or later.
test-spark: build .venv/spark.installed
	$(BIN)/pytest --quiet tests/spark

lint: build .venv/lint.installed
	cargo fmt --check
	cargo fmt --check --manifest-path rust/fuzz/Cargo.toml
	RUSTDOCFLAGS=--deny=warnings cargo doc --quiet --no-deps --document-private-items --package partita-core --package partita-memory
	cargo clippy --quiet --workspace --all-targets -- --deny warnings
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest partita._native

# `make bench ARGS=--full` produces the tables of docs/benchmarks.md.
bench: build .venv/bench.installed
	$(BIN)/python -m benches $(ARGS)

# Times every public function and command on graphs of several shapes and sizes.
bench-everything: build .venv/bench.installed
	$(BIN)/python -m benches.api $(ARGS)

# It needs `cargo install --locked cargo-fuzz`, and gives each parser SECONDS.
SECONDS ?= 600
fuzz:
	for target in $(basename $(notdir $(wildcard rust/fuzz/fuzz_targets/*.rs))); do \
		cargo fuzz run --fuzz-dir rust/fuzz --sanitizer none $$target -- \
			-max_total_time=$(SECONDS) -dict=rust/fuzz/words.dict || exit 1; \
	done

wheel: .venv/created
	rm -f dist/partita-*.whl
	$(BIN)/maturin build --quiet --release --out dist

build: .venv/created
	$(BIN)/maturin develop --quiet --release

.venv/created:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "pip>=25.1" "maturin>=1.9.4,<2"
	touch $@

.venv/%.installed: pyproject.toml .venv/created
	$(BIN)/python -m pip install --quiet --group $*
	touch $@
