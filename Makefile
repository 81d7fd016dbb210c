PYTHON ?= python3
# interleave-test needs Python 3.13, and frontrun is fastest on 3.11.
PYTHON_313 ?= python3.13
PYTHON_311 ?= python3.11
BIN := .venv/bin
PEERS := tests/benchmarks/peers/requirements.txt

.PHONY: demo test lint generated bench

demo: .venv/.runtime
	$(BIN)/recon-props demo

test: .venv/.dev
	$(BIN)/pytest -n auto --dist worksteal -q -rs

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

generated: .venv/.dev
	$(BIN)/python -m tests.zoo.generate

bench:
	$(PYTHON_313) -m venv .venv-313
	.venv-313/bin/pip install --quiet --editable . --requirement $(PEERS)
	$(PYTHON_311) -m venv .venv-311
	.venv-311/bin/pip install --quiet --editable . --requirement $(PEERS)
	.venv-313/bin/python -m tests.benchmarks.peers --frontrun-python .venv-311/bin/python

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
