PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --constraint constraints.txt --editable

.PHONY: run quick test lint

run: .venv/app-ready
	$(BIN)/python app.py $(ARGS)

test: .venv/dev-ready
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 --dist loadfile $(ARGS)

quick: .venv/dev-ready
	HF_HUB_OFFLINE=1 OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 tests/unit tests/statistical/test_distortion.py $(ARGS)

lint: .venv/dev-ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	npx --yes @biomejs/biome@2.6.12 ci
	$(BIN)/lint-imports --no-logo

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "PASA needs Python 3.11 or newer: make PYTHON=python3.12 ...")'
	$(PYTHON) -m venv .venv

.venv/app-ready: pyproject.toml requirements.txt constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/dev-ready: .venv/app-ready
	$(INSTALL) '.[dev,ray]'
	touch $@
