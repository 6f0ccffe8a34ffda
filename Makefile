PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PYTEST := $(BIN)/python -m pytest
BENCHMARKS := toolkit lessons grading coverage

.PHONY: lab setup test lint test-slow test-browser test-install solutions bench

lab: .venv/student.installed
	@$(BIN)/foldwise lab work $(LAB_OPTIONS)

setup: .venv/test.installed

test: lint
	$(PYTEST) -n auto --dist loadfile --nbval helpers tests solutions

lint: .venv/test.installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/foldwise build --check

test-slow: .venv/test.installed
	$(PYTEST) -n auto --dist loadfile -m slow tests

test-browser: .venv/dev.installed
	$(PYTEST) -m browser tests/browser

test-install: .venv/dev.installed
	$(PYTEST) -n 2 -m install tests

solutions: .venv/dev.installed
	$(BIN)/python -m tests.lessons.store_outputs $(LESSONS)

bench: .venv/bench.installed
	@set -e; for name in $(BENCHMARKS); do $(BIN)/python -m tests.benchmarks.$$name; echo; done

.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
	  echo "Foldwise needs Python 3.11 or newer, and '$(PYTHON)' is older or missing."; \
	  echo "Install one from python.org, then name it, for example: make lab PYTHON=python3.13"; exit 1; }
	@$(PYTHON) -m venv .venv || { rm -f $@; exit 1; }

# The stem names an extra of pyproject.toml. Students need none.
# Compiling would take half of the time, mostly for files that are never imported.
.venv/%.installed: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --no-compile --constraint constraints.txt --editable ".$(filter-out [student],[$*])"
	@$(BIN)/python -c 'from helpers.handout.lab import require_openmp; require_openmp()'
	@touch $@
