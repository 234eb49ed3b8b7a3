PYTHON ?= python3
BIN := .venv/bin
export PATH := $(PATH):$(CURDIR)/.tools/bin

.PHONY: serve demo test lint benchmarks pins

serve: .venv/installed
	$(BIN)/coawilda serve

demo: .venv/installed
	$(BIN)/coawilda demo

test: .venv/installed-dev
	scripts/obtain-redis
	if command -v npm >/dev/null && [ -d clients/js ]; then npm install --silent --prefix clients/js; fi
	$(BIN)/python -c "from coawilda import Config; from coawilda_app.precompile import precompile; precompile(Config())"
	$(BIN)/pytest --numprocesses=2 --dist=loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmarks: .venv/installed-dev
	$(BIN)/python -m loadtest $(ARGS)

pins: .venv/installed-dev
	$(BIN)/pip freeze --exclude-editable > constraints.txt

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@ .venv/installed
