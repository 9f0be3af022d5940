PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --constraint constraints.txt --editable

# On Linux, PyPI's torch brings 2.7 GB of CUDA. With no NVIDIA card, take the CPU build, if its index can be reached.
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
CPU_TORCH := $(BIN)/python -m pip install --constraint constraints.txt --no-deps --retries 0 --index-url $(TORCH_INDEX) torch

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
	npx --yes @biomejs/biome@2.6.13 ci
	$(BIN)/lint-imports --no-logo

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 12) <= sys.version_info < (3, 15) and "PASA needs Python 3.12 to 3.14: make PYTHON=python3.14 ...")'
	$(PYTHON) -m venv .venv

.venv/app-ready: pyproject.toml requirements.txt constraints.txt | $(BIN)/python
	if [ "$$(uname)" = Linux ] && ! command -v nvidia-smi >/dev/null; then \
	  $(CPU_TORCH) || echo "Taking torch from the usual index instead."; fi
	$(INSTALL) .
	touch $@

.venv/dev-ready: .venv/app-ready
	$(INSTALL) '.[dev,ray]'
	touch $@
