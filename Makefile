PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench

demo: .venv/runtime
	$(BIN)/mbsplit learn examples/twenty.csv --out twenty.xmlbif

test: lint
	$(BIN)/pytest

lint: .venv/development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# mbsplit beside its peers. `make bench TIERS=medium SEEDS=1` is the short form.
TIERS ?= small medium large forms forms-large gaussian
SEEDS ?= 1 2 3
bench: .venv/development $(if $(shell command -v micromamba),.venv/r)
	PATH="$(CURDIR)/.venv/r/bin:$$PATH" $(BIN)/python -m benchmarks.speed $(TIERS) --seeds $(SEEDS)

.venv/r: | $(BIN)/pip
	micromamba create --yes --quiet --prefix $(CURDIR)/$@ --channel conda-forge r-bnlearn

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/runtime: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/development: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/runtime
