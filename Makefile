PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: figures test test-all lint bench notebooks clean

figures: $(VENV)/.base
	$(BIN)/smpy-nonstationary reproduce --out figures

test: $(VENV)/.test
	$(BIN)/pytest -q -n auto -m "not slow"

test-all: $(VENV)/.test
	$(BIN)/pytest -q -n auto

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks

notebooks: $(VENV)/.notebooks
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/jupyter nbconvert --execute --inplace \
		--ExecutePreprocessor.record_timing=False notebooks/*.ipynb

clean:
	rm -rf build dist figures *.egg-info
	find smpy_nonstationary -name __pycache__ -prune -exec rm -r {} +

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# One stamp for each extra of setup.cfg.
$(VENV)/.%: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@ $(VENV)/.base
