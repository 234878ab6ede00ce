BIN := .venv/bin

.PHONY: chaos run test lint bench programs

run: .venv/installed
	$(BIN)/ibbot serve $(ARGS)

test:
	@$(MAKE) --no-print-directory -j 2 lint programs
	$(BIN)/pytest -q -n 4 --dist loadscope --no-loadscope-reorder $(ARGS)

programs:
	@sh tests/install-programs.sh

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

chaos: .venv/installed-dev programs
	$(BIN)/python -m tests.chaos $(ARGS)

bench: .venv/installed-dev
	@sh tests/install-programs.sh wrk
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[bench]'
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/pip:
	@sh scripts/make-venv.sh $(PYTHON)

.venv/installed: pyproject.toml | $(BIN)/pip
	@echo 'Installing ibbot into .venv. The first time takes a minute or so.'
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@ .venv/installed
