PYTHON ?= python3
VENV ?= .venv
ifeq ($(OS),Windows_NT)
PY = $(VENV)/Scripts/python
else
PY = $(VENV)/bin/python
endif

.PHONY: demo test

# Train on the sample notes, score the model, and show a note with its entities.
demo: $(VENV)/installed
	$(PY) -m spacy project run all . --force

test: $(VENV)/installed-dev
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	$(PY) -m mypy
	$(PY) -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

$(VENV)/installed: setup.cfg
	$(PYTHON) -m venv $(VENV)
	$(PY) -m pip install --quiet torch==2.13.0
	$(PY) -m pip install --quiet --editable .
	touch $@

$(VENV)/installed-dev: $(VENV)/installed
	$(PY) -m pip install --quiet --editable ".[dev]"
	touch $@
