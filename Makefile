PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo gpu test

demo: .venv/installed
	$(BIN)/python examples/demo.py

# The tests fill every core, where the threads of OpenMP would spin against each other.
test: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto

gpu: .venv/installed
	$(BIN)/pytest -m gpu
	$(BIN)/python -m benchmarks.gpu

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@
