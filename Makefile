PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
WEB := services/taskloom_services/gateway/web
PAGE := $(WEB)/dist/index.html
PAGE_SOURCES := $(wildcard $(WEB)/*.* shared/taskloom/*.py) \
	$(shell find $(WEB)/src -name generated -prune -o -type f -print)

.PHONY: install demo run test chaos lint lint-python lint-page format bench lock

install: $(INSTALLED) $(PAGE)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		--constraint constraints.txt --editable . --group dev
	touch $@

$(PAGE): $(PAGE_SOURCES) | $(INSTALLED)
	$(BIN)/python $(WEB)/build.py

demo: install
	$(BIN)/taskloom demo

run: install
	$(BIN)/taskloom up

test: install
	$(BIN)/pytest --numprocesses=auto

# For options: make chaos ARGS=--help
chaos: install
	$(BIN)/python -m tests.chaos $(ARGS)

lint: lint-python lint-page

lint-python: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-page: install
	$(BIN)/python $(WEB)/build.py run --silent lint

format: install
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/python $(WEB)/build.py run --silent format

# For options: make bench ARGS=--help
bench: install
	$(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt --group bench
	$(BIN)/python -m benchmarks $(ARGS)

lock:
	$(BIN)/uv pip compile --quiet --universal --no-header --no-annotate --python-version 3.11 \
		pyproject.toml --group dev --group bench --output-file constraints.txt
