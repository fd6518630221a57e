PYTHON ?= python3
CONDA ?= $(or $(shell command -v micromamba),$(shell command -v mamba),conda)
BIN := .venv/bin

.PHONY: demo test test-kills test-conda test-slurm lint schema bench bench-quick docs

demo: .venv/installed-networks
	$(BIN)/boldproof run config.yaml

# One thread a worker: more of them than cores make the tests several times slower.
test: lint docs
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

test-kills: .venv/installed-dev
	BOLDPROOF_KILLS=20 $(BIN)/pytest tests/workflow/test_crashes.py

test-conda: .venv/installed-networks .venv/installed-dev .venv-conda/bin/conda
	PATH="$$PWD/.venv-conda/condabin:$$PATH" $(BIN)/pytest tests/workflow/on_conda.py

# Needs root on Debian or Ubuntu.
test-slurm: .venv/installed-networks .venv/installed-dev .venv/installed-slurm
	tests/workflow/one-node-slurm $(BIN)/pytest -p no:cacheprovider tests/workflow/on_slurm.py

schema: .venv/installed-dev
	$(BIN)/python -m boldproof.config.schema > workflow/schemas/config.schema.yaml
	$(BIN)/python docs/references.py

lint: .venv/installed-networks .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow

docs: .venv/installed-dev
	$(BIN)/sphinx-build -W -q docs site

bench: .venv-bench/installed
	.venv-bench/bin/python -m benchmarks

bench-quick: .venv-bench/installed
	.venv-bench/bin/python -m benchmarks --quick

.venv/installed-%: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@

.venv-conda/bin/conda:
	$(CONDA) create --quiet --yes --prefix "$$PWD/.venv-conda" --override-channels -c conda-forge conda

# The peers bring JAX and PyTorch, which have no place in the working environment.
.venv-bench/installed: pyproject.toml
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet --editable ".[networks,bench]"
	# adelie asks for NumPy 1, but runs on 2.
	.venv-bench/bin/pip install --quiet --no-deps adelie
	touch $@
