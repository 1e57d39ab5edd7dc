PYTHON_VERSION := $(shell cat .python-version)
VENV ?= .venv
TORCH = torch==2.13.0
ifeq ($(OS),Windows_NT)
PYTHON ?= py -$(PYTHON_VERSION)
PY = $(VENV)/Scripts/python
else
PYTHON ?= python$(PYTHON_VERSION)
PY = $(VENV)/bin/python
# On Linux, PyPI's torch brings gigabytes of CUDA, which is of no use without an NVIDIA GPU.
ifeq ($(shell uname -s),Linux)
TORCH_INDEX ?= $(shell nvidia-smi -L >/dev/null 2>&1 || echo https://download.pytorch.org/whl/cpu)
endif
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

# Few of torch's modules are ever imported, so compiling them all ahead is time lost.
$(VENV)/installed: setup.cfg
	$(PYTHON) -m venv $(VENV)
ifneq ($(TORCH_INDEX),)
	$(PY) -m pip install --quiet --no-compile --retries 1 --timeout 10 --index-url $(TORCH_INDEX) $(TORCH) \
		|| echo "That index failed, so torch comes from pip's usual one."
endif
	$(PY) -m pip install --quiet --no-compile $(TORCH)
	$(PY) -m pip install --quiet --no-compile --editable .
	touch $@

$(VENV)/installed-dev: $(VENV)/installed
	$(PY) -m pip install --quiet --no-compile --editable ".[dev]"
	touch $@
