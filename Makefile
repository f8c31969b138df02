PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: figures test test-all test-minimums lint docs bench notebooks clean

figures: $(VENV)/.base
	$(BIN)/smpy-nonstationary reproduce --out figures

test: $(VENV)/.test
	$(BIN)/pytest -q -n auto --dist worksteal -m "not slow"

test-all: $(VENV)/.test
	$(BIN)/pytest -q -n auto

# The README's example, on the lowest versions that setup.cfg declares. Use Python 3.11, as some of
# them have no wheels for later ones.
test-minimums:
	rm -rf build/lib
	$(PYTHON) -m venv --clear build/minimums
	sed -n '/^# drift.py$$/,/^```/p' README.md | sed '$$d' > build/minimums/drift.py
	build/minimums/bin/python -m pip install --quiet uv
	build/minimums/bin/uv pip install --python build/minimums --resolution lowest-direct ".[cluster,parquet]"
	cd build/minimums && bin/smpy-nonstationary run drift.py

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Any warning fails the build, so a broken link or anchor does. docs/reference/ is generated.
docs: $(VENV)/.docs
	rm -rf build/site docs/reference
	$(BIN)/python -m sphinx --quiet --fail-on-warning --conf-dir docs/site . build/site
	cp build/site/README.html build/site/index.html

bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks

notebooks: $(VENV)/.notebooks
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/jupyter nbconvert --execute --inplace \
		--ExecutePreprocessor.record_timing=False notebooks/*.ipynb

clean:
	rm -rf build dist docs/reference figures *.egg-info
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
