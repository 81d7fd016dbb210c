PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/.runtime
	$(BIN)/recon-props demo

test: .venv/.dev
	$(BIN)/pytest -n auto -q -rs

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
