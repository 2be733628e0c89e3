PYTHON ?= python3
REPO ?= .
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
# A server that lives for minutes gains nothing from the optimizing compiler.
QUICK_JVM := -Xmx1g -XX:TieredStopAtLevel=1 -XX:+UseSerialGC

.PHONY: run test lint contracts

## Index REPO and show some answers about it.
run: .venv/installed
	@$(BIN)/python examples/tour.py "$(REPO)"

test: .venv/installed-dev
	PYTHON=$(BIN)/python NEO4J_JVM='$(QUICK_JVM)' .ci/with-neo4j $(BIN)/python -m pytest -n auto $(PYTEST_ARGS) -rfEs

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

## Regenerate schema/ and docs/reference.md.
contracts: .venv/installed
	$(BIN)/python -m kg.api.contracts

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e '.[dev]'
	@touch $@ .venv/installed
