PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
BENCH := .venv-bench
# prosail-jax needs Python 3.12, and is 15 times slower under the JAX that 3.11 gets. uv finds or fetches it.
JAX_PYTHON ?= 3.12
RELEASE := ae7d16d

.PHONY: app test demo docs pictures lint bench check-install check-windows

test: $(VENV)/tested-with
	$(BIN)/python -m pytest -q -n auto --maxprocesses 4 --dist worksteal

app: $(VENV)/installed
	$(BIN)/leaflight app

demo: $(VENV)/installed
	$(BIN)/leaflight demo -o demo --overwrite

# The manual as a site, in site/index.html. Any warning stops the build.
# To search it, serve it: `python -m http.server --bind 127.0.0.1 -d site`.
docs: $(VENV)/documented-with
	PYTHONPATH=tools $(BIN)/zensical build --strict --clean

# The manual's pictures. They need Chromium.
pictures: $(VENV)/tested-with
	PYTHONPATH=tests $(BIN)/python tools/pictures.py $(ONLY)

lint: $(VENV)/tested-with
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# `make check-install PYTHONS="python3.11 python3.13"` tries several. It needs the network.
check-install: $(VENV)/installed
	$(BIN)/python tests/check_install.py $(PYTHONS)

# Python for Windows, under Wine. `make check-windows ONLY=tests/model` runs other tests. It needs the network.
check-windows: $(VENV)/installed
	$(BIN)/python tests/check_windows.py $(ONLY)

# The peers have an environment of their own. `make bench ONLY="pls simulate"` runs a few.
bench: $(BENCH)/installed
	$(BENCH)/bin/python benchmarks/run.py $(ONLY)

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q uv
	$(BIN)/uv pip install -q --compile-bytecode -p $(VENV) -c constraints.txt -e .
	touch $@

$(VENV)/tested-with: $(VENV)/installed
	$(BIN)/uv pip install -q --compile-bytecode -p $(VENV) -c constraints.txt -e ".[cluster]" --group test
	touch $@

$(VENV)/documented-with: $(VENV)/installed
	$(BIN)/uv pip install -q -p $(VENV) -c constraints.txt --group docs
	touch $@

$(BENCH)/installed: $(VENV)/installed benchmarks/peers.txt
	$(PYTHON) -m venv $(BENCH)
	$(BIN)/uv pip install -q --compile-bytecode -p $(BENCH) -c constraints.txt -e ".[cluster]"
	$(BENCH)/bin/python -m pip install -q -c constraints.txt -r benchmarks/peers.txt
	$(BIN)/uv pip install -q --compile-bytecode -p $(BENCH) --no-deps --target $(BENCH)/release git+file://$(CURDIR)@$(RELEASE)
	$(BIN)/uv venv -q --clear -p $(JAX_PYTHON) $(BENCH)/jax
	$(BIN)/uv pip install -q -p $(BENCH)/jax jax prosail
	$(BIN)/uv pip install -q -p $(BENCH)/jax --no-deps prosail-jax
	touch $@
