PYTHON ?= python3
BIN := .venv/bin

# pip compiles nothing ahead of time here, so Python must be free to cache what it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-all lint docs bench harnesses browser postgres nginx latex llama

demo: .venv/local
	$(BIN)/firsthand demo

# Three workers fill two cores, since many tests wait for a server or a browser.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3 --dist loadgroup

test: .venv/dev browser
	$(PYTEST) -m 'not long'

test-all: .venv/dev browser postgres nginx latex llama
	$(PYTEST)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/dev
	$(BIN)/python scripts/write_reference.py

# Each peer is installed in an environment of its own, once. `make bench ONLY=frames` runs one.
# audit.py and label_model.py are run by hand: their data is not in this repository.
ONLY ?= startup frames faces rendering screening long_footage calls scale review agreement campaign next_clip crowd questions kills
bench: .venv/dev browser
	@for name in $(ONLY); do echo "== $$name"; $(BIN)/python benchmarks/$$name.py || exit; done

# Installs lmms-eval (6 GB, with PyTorch) and Inspect under .harness_cache/, once.
harnesses: .venv/dev
	$(BIN)/python scripts/check_harnesses.py

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "firsthand needs Python 3.11 or newer: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

# Compiling all of torch ahead of time takes longer than the demo would ever win back.
.venv/local: pyproject.toml | $(BIN)/python
	@echo "Installing firsthand into .venv. PyTorch makes this take a few minutes, and 7 GB."
	@echo "docs/demo.md has two smaller installs."
	$(BIN)/pip install --quiet --no-compile --editable '.[local]'
	@touch $@

.venv/dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --no-compile --editable '.[local,dev]'
	@touch $@ .venv/local

# The form is tested in a real browser, and needs one that plays H.264.
browser: .venv/dev
	@[ -n "$$FIRSTHAND_BROWSER" ] || command -v chromium chromium-browser google-chrome >/dev/null \
	|| if [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; \
	then apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium; \
	else $(BIN)/playwright install chromium; fi

# One test puts PostgreSQL behind Label Studio, and is skipped where there is none.
postgres:
	@ls /usr/lib/postgresql/*/bin/pg_ctl >/dev/null 2>&1 \
	|| if [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; \
	then apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq postgresql; fi

# One test puts nginx in front of Label Studio, and is skipped where there is none.
nginx:
	@command -v nginx >/dev/null || [ -x /usr/sbin/nginx ] \
	|| if [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; \
	then apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq nginx-light; fi

# A few tests compile what `report --paper` writes, and are skipped where there is no pdflatex.
latex:
	@command -v pdflatex >/dev/null \
	|| if [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; \
	then apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
	--no-install-recommends texlive-latex-base texlive-latex-recommended; fi

# A few tests run a real llama.cpp server, and are skipped where there is none.
CONDA := $(firstword $(foreach name,micromamba mamba conda,$(shell command -v $(name))))
llama:
	@command -v llama-server >/dev/null || [ -x .llama_cache/bin/llama-server ] || [ -z "$(CONDA)" ] \
	|| $(CONDA) create --yes --quiet --prefix "$(CURDIR)/.llama_cache" --override-channels \
	--channel conda-forge 'llama.cpp=*=cpu*' || echo "llama.cpp could not be installed."
