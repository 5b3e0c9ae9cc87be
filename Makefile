PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
UV := .uv/bin/uv
export UV_COMPILE_BYTECODE ?= 1
# Two test processes with a thread each. A file's tests share their servers, so they stay together.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

.PHONY: run test unit lint bench install-check gpu-check params setup system-tools test-tools

run: setup  ## Train on synthetic studies in the workspace demo/, and draft a report
	@test -f demo/dvc.yaml || $(BIN)/cxreport init demo
	@cd demo && $(BIN)/cxreport run

test: lint unit test-tools  ## Every check and every test
	$(PYTEST) -m integration

unit: setup
	$(PYTEST) -m "not integration"

lint: setup
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/lint-imports
	$(BIN)/mypy

bench: setup  ## Time everything, in demo/ or with BENCH="WORKSPACE --images FOLDER"
	$(BIN)/python benchmarks/bench.py $(BENCH)

install-check: setup  ## Install a wheel and a git URL elsewhere, and use them with no network
	@sh scripts/system-package.sh strace strace
	PATH="$(CURDIR)/.uv/bin:$$PATH" $(BIN)/python benchmarks/install.py

gpu-check: .venv/installed  ## Train and time every model on a GPU
	$(BIN)/python benchmarks/gpu_check.py

params: .venv/installed  ## Write params.yaml anew from the settings classes
	rm params.yaml
	$(BIN)/python -c "from pathlib import Path; from cxreport import params; params.save(params.Params(), Path('params.yaml'))"

setup: .venv/installed

# uv takes the Python of .python-version, and downloads it if the machine lacks it.
.venv/installed: pyproject.toml uv.lock .python-version | $(UV) system-tools
	UV_PROJECT_ENVIRONMENT=.venv $(UV) sync --locked --all-extras
	@touch $@

$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/pip install --quiet 'uv>=0.14,<0.15'

# TorchServe and METEOR run on Java. highdicom needs pyjpegls, which has no wheel for this Python.
system-tools:
	@sh scripts/system-package.sh c++ g++ "xcode-select --install"
	@sh scripts/system-package.sh java default-jre-headless "brew install openjdk@17"

# What the integration tests run beside cxreport.
test-tools: system-tools
	@sh scripts/system-package.sh chromium chromium
	@ls /usr/lib/postgresql/*/bin/pg_ctl >/dev/null 2>&1 || sh scripts/system-package.sh pg_ctl postgresql
	@sh scripts/system-package.sh Orthanc orthanc
	@sh scripts/system-package.sh dciodvfy dicom3tools
	@docker compose version >/dev/null 2>&1 || sh scripts/system-package.sh docker-compose docker-compose
