# make run [SOURCE=path] [PORT=8000]   set up everything and serve
# make test                            set up everything and test
# make test-postgresql                 those that use the database, on a PostgreSQL server that it starts
# make check                           ruff, mypy and the import contracts
# make bench                           the benchmarks
# make translations                    update the German and French catalogues

PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
SIDE_BY_SIDE := --numprocesses auto --maxprocesses 8 --dist worksteal
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --editable

# The path reaches the command through the environment, so that no character in it means anything to the shell.
run: export TOPICTREE_SOURCE := $(value SOURCE)
unexport SOURCE

.PHONY: run test test-postgresql check bench translations

run: .venv/has-site
	@$(BIN)/python manage.py serve --port $(PORT) --demo --source "$$TOPICTREE_SOURCE"

test: .venv/has-dev
	$(BIN)/python -m pytest $(SIDE_BY_SIDE)

test-postgresql: .venv/has-dev
	$(BIN)/python -m tests.on_postgresql $(SIDE_BY_SIDE) --database-only

check: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-bench
	$(BIN)/python -m benchmarks

translations: .venv/has-site
	$(BIN)/python -m topictree_site.locale.update

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Topictree needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/has-site: pyproject.toml requirements.txt | $(BIN)/pip
	@echo "Installing Topictree into .venv; this takes a minute, once."
	@$(INSTALL) .
	@touch $@

.venv/has-%: pyproject.toml requirements.txt | $(BIN)/pip
	$(INSTALL) '.[$*]'
	@touch $@ .venv/has-site
