PYTHON ?= python3
# What test-lowest passes to pytest.
TESTS ?= --numprocesses auto --dist worksteal
BIN := .venv/bin
# $(call install,VENV,WHAT): make the virtual environment if need be, and install into it.
install = (test -x $(1)/bin/pip || $(PYTHON) -m venv $(1)) && \
	$(1)/bin/pip install --quiet --no-compile --constraint constraints.txt $(2)
# Installing skips bytecode, so let Python keep it: each new process would compile torch again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo lint test reference runtime browser test-firefox test-wheel test-lowest test-trainers test-bounds test-thorough

demo: .venv/.train  ## Train a bot for a minute, and compare it with the baselines
	out=runs/demo-$$(date +%Y%m%d-%H%M%S) && \
	$(BIN)/domino-env train draw --out $$out && \
	$(BIN)/domino-env compare $$out heuristic greedy random --rounds 30000 --seed 1

lint: .venv/.dev  ## Lint and type-check
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test: lint tests/js/node_modules  ## Lint, type-check and test
	$(BIN)/pytest --numprocesses auto --dist worksteal

reference: .venv/.dev  ## Write docs/reference.md again, after a change to a docstring or to help
	$(BIN)/python docs/build_reference.py

runtime: .venv-runtime/.ready  ## Build the WebAssembly modules again, after a change to compiled code
	.venv-runtime/bin/python -m runtime.build

browser:  ## Install Debian's Chromium and wasm2c, whose tests skip without them
	(for tool in chromium chromedriver wasm2c cc; do command -v $$tool >/dev/null || exit; done) || \
	{ as_root=$$([ $$(id -u) = 0 ] || echo sudo); \
	  $$as_root apt-get update -qq && $$as_root apt-get install -y -qq chromium chromium-driver wabt gcc; }

test-firefox: .venv/.dev  ## The browser tests in Firefox, which must be on PATH with geckodriver
	CI=true DOMINO_BROWSER=firefox $(BIN)/pytest tests/browser

test-wheel: .venv/.dev  ## Build the wheel, and use it from a new environment outside the checkout
	$(BIN)/pytest tests/installed/check_install.py

test-lowest: .venv-lowest/.ready tests/js/node_modules  ## Test with each dependency but torch at its floor
	.venv-lowest/bin/pytest $(TESTS)

test-trainers: .venv-trainers/.ready  ## Run the RLlib, TorchRL and Tianshou scripts
	.venv-trainers/bin/pytest tests/trainers tests/envs

test-bounds: .venv/.dev  ## The engine's properties, with the compiled code checking its bounds
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest tests/engine/test_properties.py

test-thorough: .venv/.dev  ## Many more examples, with the compiled code checking its bounds
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest --numprocesses auto --hypothesis-profile thorough \
		tests/engine/test_properties.py tests/test_fuzz.py

.venv/.train .venv/.dev: .venv/.%: pyproject.toml constraints.txt
	$(call install,.venv,--editable ".[$*]")
	touch $@

# Each "name>=floor" becomes a pin. torch stays at constraints.txt's: its floor is a CUDA build of 3 GB.
.venv-lowest/.ready: pyproject.toml constraints.txt
	mkdir -p $(@D)
	grep -oE '"[a-z0-9_-]+>=[0-9.]+' pyproject.toml | sed '/^"torch>/d; s/"//; s/>=/==/' > $(@D)/floors.txt
	$(call install,$(@D),--constraint $(@D)/floors.txt --editable ".[dev]")
	touch $@

.venv-runtime/.ready: pyproject.toml runtime/requirements.txt
	$(call install,$(@D),--editable . --requirement runtime/requirements.txt)
	touch $@

.venv-trainers/.ready: pyproject.toml constraints.txt training/requirements.txt
	$(call install,.venv-trainers,--editable ".[train]" hypothesis --requirement training/requirements.txt)
	touch $@

tests/js/node_modules: tests/js/package.json
	if command -v npm >/dev/null; then \
		cd tests/js && npm install --silent --ignore-scripts --no-package-lock && touch node_modules; fi
