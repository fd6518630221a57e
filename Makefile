PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench bench-quick docs

demo: .venv/installed-networks
	$(BIN)/boldproof run config.yaml

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/installed-networks .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow

docs: .venv/installed-dev
	$(BIN)/mkdocs build --strict

bench: .venv-bench/installed
	.venv-bench/bin/python -m benchmarks

bench-quick: .venv-bench/installed
	.venv-bench/bin/python -m benchmarks --quick

.venv/installed-%: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@

# The peers bring JAX and PyTorch, which have no place in the working environment.
.venv-bench/installed: pyproject.toml
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet --editable ".[networks,bench]"
	touch $@
