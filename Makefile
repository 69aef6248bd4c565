PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt $(PIP_OPTIONS)

# In their own order, since the slowest files have few tests and would otherwise come last.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

.PHONY: demo test test-all lint frameworks

demo: .venv/.local
	@$(BIN)/redteam demo
	@echo "To get the redteam command, first run: . .venv/bin/activate"

# Downloads no model, and starts no browser.
test: .venv/.dev
	HF_HUB_OFFLINE=1 $(PYTEST) -m "not heavy"

# Adds real models, training, Ray, the browser and the notebook.
test-all: test
	$(PYTEST) -m heavy

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports --no-cache

# For the tests against Vercel's AI SDK, a LangGraph server and SARIF's schema, which skip without them.
frameworks: | $(BIN)/python
	npm install --prefix tests/apps --no-package-lock --no-audit --no-fund --ignore-scripts --silent
	$(PYTHON) -m venv .venv/langgraph
	.venv/langgraph/bin/pip install --quiet --disable-pip-version-check --no-compile -r tests/apps/langgraph/requirements.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.local: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv, which takes a few minutes the first time."
	$(INSTALL) -e '.[local]'
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e '.[agentdojo,train,mcp,ray,dev]'
	@touch $@ .venv/.local
