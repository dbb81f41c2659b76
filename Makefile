# Each target sets up what it needs in .venv. `make PYTHON=python3.12 test` chooses the interpreter.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint floors bench gpu

demo: .venv/.train
	$(BIN)/augwise demo

test: .venv/.dev
	$(BIN)/pytest

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The tests with every dependency at its lowest declared version, in an environment of their own. Use the lowest Python.
floors:
	$(PYTHON) -m venv --clear .venv-floors
	$(PYTHON) .ci/floors.py > .venv-floors/floors.txt
	.venv-floors/bin/python -m pip install --quiet --constraint .venv-floors/floors.txt --editable ".[dev]"
	.venv-floors/bin/pytest

# make bench PHOTOS=folder
bench: .venv/.train
	$(BIN)/python -m benchmarks.pipelines --photos $(PHOTOS)

# Tests and times batches on this machine's GPU.
gpu: .venv/.dev
	$(BIN)/python -m benchmarks.gpu

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.train .venv/.dev: .venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
