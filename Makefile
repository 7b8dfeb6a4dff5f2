PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs bench

.venv/runnable: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[cpu]'
	touch $@

.venv/installed: .venv/runnable
	$(BIN)/pip install --quiet --editable '.[cpu,dask,postgres,dev]'
	touch $@

demo: .venv/runnable
	$(BIN)/kernvet audit examples/faults --format concise --fail-on never
	@echo
	$(BIN)/python examples/run_saxpy.py

# Many tests start a process, which would compile the source anew under PYTHONDONTWRITEBYTECODE.
test: .venv/installed
	$(BIN)/python -m compileall -q *.py engine migrations schema
	$(BIN)/pytest --numprocesses auto --dist worksteal

# mypy takes a package's name from its folder, so it is shown the checkout under that name.
lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p .venv/typing && ln -sfn ../.. .venv/typing/kernvet
	cd .venv/typing && ../bin/mypy --config-file kernvet/pyproject.toml \
		kernvet/__init__.py kernvet/cli.py kernvet/engine kernvet/schema kernvet/migrations

docs: .venv/installed
	$(BIN)/python -m kernvet.engine.commands.rules.references docs

bench: .venv/installed
	$(BIN)/python benchmarks/run.py $(CORPUS)
