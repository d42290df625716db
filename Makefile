# `make demo` and `make test` set up all that they need in .venv. To pick the interpreter: make test PYTHON=python3.12
PYTHON ?= python3 python3.14 python3.13 python3.12 python3.11 python
BIN := .venv/bin
# Named for the contents, since a checkout changes files' dates, and for the folder, since a venv cannot be moved.
STAMP := .venv/stamp-$(shell (pwd; cat pyproject.toml constraints.txt) | cksum | cut -d' ' -f1)
# Variables, not flags, so that the pins also hold where pip installs the build backend.
INSTALL := PIP_CONSTRAINT=constraints.txt PIP_BUILD_CONSTRAINT=constraints.txt \
	$(BIN)/python -m pip install --quiet --disable-pip-version-check
WORKERS ?= $(shell n=$$(getconf _NPROCESSORS_ONLN); echo $$((n < 2 ? 2 : n > 8 ? 8 : n)))

.PHONY: help examples demo install test lint bench chaos local-model
.NOTPARALLEL:

help:
	@echo 'make demo      try Sayso in your browser, without Slack (ARGS="--config FILE" for your own agents)'
	@echo 'make install   install the sayso command as $(BIN)/sayso'
	@echo 'make test      run every check and test (ARGS go to pytest)'
	@echo 'make lint      run only the static checks'
	@echo 'make bench     measure Sayso against its targets and its peers (ARGS="cycle" for one section)'
	@echo 'make chaos     kill and stall three replicas during 2,000 runs (ARGS="--runs 120" for a short trial)'
	@echo 'make local-model   take each model adapter through an approval on a real llama.cpp server'
	@echo 'make examples  run the LangGraph, Pydantic AI and toolnexus examples against Sayso in the sandbox'

demo: install
	@$(BIN)/sayso demo $(ARGS)

install: $(STAMP)-app

test: lint
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n $(WORKERS) --dist worksteal $(ARGS)

bench: $(STAMP)-dev benchmarks/speed/.venv/installed
	@PYTHONDONTWRITEBYTECODE= $(BIN)/python -m benchmarks.speed $(ARGS)

# The group is read here because only a recent pip has --group.
benchmarks/speed/.venv/installed: pyproject.toml | $(STAMP)
	@echo "Installing the peers into $(@D)." >&2
	@$(BIN)/python -m venv --without-pip $(@D)
	@$(BIN)/python -c 'import sys, tomllib; print(*tomllib.load(sys.stdin.buffer)["dependency-groups"]["bench"], sep="\n")' \
		< $< > $(@D)/requirements.txt
	@$(BIN)/python -m pip --python $(@D)/bin/python install --quiet --disable-pip-version-check -r $(@D)/requirements.txt
	@touch $@

chaos: $(STAMP)-dev
	PYTHONDONTWRITEBYTECODE= $(BIN)/python -m benchmarks.chaos $(ARGS)

local-model: install
	@$(BIN)/python -m benchmarks.local_model

examples: $(STAMP)-dev $(patsubst %/requirements.txt,%/.venv/installed,$(wildcard examples/*/requirements.txt))
	PYTHONDONTWRITEBYTECODE= $(BIN)/python -m pytest -p tests.conftest examples/check.py $(ARGS)

# One environment each, since toolnexus pins an older mcp than Sayso's.
examples/%/.venv/installed: examples/%/requirements.txt | $(STAMP)
	$(BIN)/python -m venv --clear --without-pip $(@D)
	$(BIN)/python -m pip --python $(@D)/bin/python install --quiet --disable-pip-version-check -r $<
	@touch $@

lint: $(STAMP)-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

$(STAMP):
	@for python in $(PYTHON); do \
		"$$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || continue; \
		found=$$python; \
		"$$python" -c 'import ensurepip, venv' 2>/dev/null || continue; \
		echo "Making .venv with $$("$$python" --version)"; \
		: "An activated .venv is about to be emptied, so use the interpreter behind it"; \
		exec "$$("$$python" -c 'import sys; print(sys._base_executable)')" -m venv --clear .venv; \
	done; \
	if [ -n "$$found" ]; then \
		echo "$$found cannot make a virtual environment. On Debian or Ubuntu: sudo apt install python3-venv"; \
	else \
		echo "Sayso needs Python 3.11 or newer, and found none (tried: $(PYTHON))."; \
		echo "Install one, or name yours: make $(MAKECMDGOALS) PYTHON=/path/to/python"; \
	fi >&2; exit 1
	@touch $@

$(STAMP)-app: | $(STAMP)
	@echo "Installing Sayso into .venv. This happens once."
	@$(INSTALL) --editable .
	@touch $@

$(STAMP)-dev: | $(STAMP)
	@echo "Installing Sayso and its development tools into .venv. This happens once."
	@$(INSTALL) --editable '.[dev]'
	@touch $@ $(STAMP)-app
