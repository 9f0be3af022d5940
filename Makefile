PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --constraint constraints.txt --editable

.PHONY: run test lint

run: .venv/app-ready
	$(BIN)/python app.py $(ARGS)

test: .venv/dev-ready
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 --dist loadfile $(ARGS)

lint: .venv/dev-ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "PASA needs Python 3.11 or newer: make PYTHON=python3.12 ...")'
	$(PYTHON) -m venv .venv

.venv/app-ready: pyproject.toml requirements.txt constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/dev-ready: .venv/app-ready
	$(INSTALL) '.[dev,ray]'
	touch $@
