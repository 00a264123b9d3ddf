PYTHON ?= python3
UV_VERSION := 0.13.15
UV := .tools/uv/bin/uv
BIN := .venv/bin
INSTALLED := .venv/.installed
DEVELOPING := .venv/.developing
SYNC := $(UV) sync --locked --python $(PYTHON)
# Nothing imports the libraries' own tests.
COMPILE ?= $(BIN)/python -m compileall -qq -j 0 -x 'site-packages/.*/tests/' .venv/lib

.PHONY: .env faults thorough starter bench bench-full datasets install dev test test-programs lint check-compose check-platforms format demo run services up

install: $(INSTALLED)

# Adds the tools that test and check.
dev: $(DEVELOPING)

$(UV):
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/pip install --quiet uv==$(UV_VERSION)

$(INSTALLED): pyproject.toml uv.lock | $(UV)
	$(SYNC) --no-dev --inexact
	-$(COMPILE)
	touch $@

$(DEVELOPING): pyproject.toml uv.lock | $(UV)
	$(SYNC)
	-$(COMPILE)
	touch $@ $(INSTALLED)

demo: install
	@$(BIN)/python -m leafset_cli.demo demo
	$(BIN)/leafset identify demo

run: install
	$(BIN)/leafset serve $(ARGS)

services: install
	deploy/run-services.sh $(ARGS)

.env:
	deploy/new-secrets.sh $@

up: .env
	docker compose up --build --detach --wait
	@docker compose exec -T gateway leafset keys first

PLANTNET_PAGE := tests/gateway/plantnet/page

$(PLANTNET_PAGE)/node_modules/.package-lock.json: $(PLANTNET_PAGE)/package-lock.json
	npm ci --prefix $(PLANTNET_PAGE) --ignore-scripts --no-audit --no-fund

FETCH := $(UV) run --quiet --locked --isolated --only-group conda --python $(PYTHON) scripts/fetch_programs.py
SERVERS := .tools/conda/.fetched

# If this fails, the tests use the system's programs, or say which one they lack.
$(SERVERS): | $(UV)
	-$(FETCH) .tools/conda redis-server "postgresql 17.*" minio-server rclone && touch $@

.tools/compose/bin/docker-compose: | $(UV)
	$(FETCH) .tools/compose docker-compose

# Without npm, the tests that need it say so.
test-programs: $(SERVERS) $(if $(shell command -v npm),$(PLANTNET_PAGE)/node_modules/.package-lock.json)

test: dev test-programs
	$(BIN)/pytest --numprocesses auto $(ARGS)

faults: dev $(SERVERS)
	$(BIN)/pytest tests/faults --thorough

# Everything that `make test` leaves out for its length.
thorough: faults test-programs
	$(BIN)/pytest --thorough -m thorough --ignore tests/faults

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-compose: .tools/compose/bin/docker-compose
	deploy/new-secrets.sh .tools/example.env
	$< --env-file .tools/example.env config --quiet

PLATFORMS := x86_64-pc-windows-msvc aarch64-apple-darwin aarch64-manylinux_2_28 x86_64-manylinux_2_28

# Leafset must call nothing that Windows lacks, and install on each platform with no compiler.
check-platforms: dev
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32 shared services
	set -e; for platform in $(PLATFORMS); do \
		echo $$platform; \
		MACOSX_DEPLOYMENT_TARGET=15.0 $(UV) sync --quiet --locked --dry-run --no-build \
			--no-dev --no-install-project --python $(PYTHON) --python-platform $$platform; \
	done

format: dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

DATASETS ?= $(if $(LEAFSET_TEST_DATA),$(LEAFSET_TEST_DATA)/datasets)
BENCHMARKS ?= interfaces isolation growth speed accuracy unknown stream sheets
MORE_BENCHMARKS := peer names thin limits calibration copies observations region paper pages segmentation landmarks robustness \
	groups review learning alarms encoders towers scale manifests lists planning batches workers training_load
# The rivals weigh several GB, so they get an environment of their own, and only when one is run.
BENCH_ENV ?= .tools/bench
WITH_RIVALS = $(filter encoders names peer speed towers,$(BENCHMARKS))
BENCH_PYTHON = $(if $(WITH_RIVALS),UV_PROJECT_ENVIRONMENT=$(BENCH_ENV) $(UV) run --locked --compile-bytecode --group bench --python $(PYTHON) python,$(BIN)/python)

datasets:
	@test -d "$(DATASETS)" || { echo "Set DATASETS to the data sets' folder: see docs/benchmarks.md"; exit 2; }

TRAIN_STARTER = $(BIN)/leafset train "$(DATASETS)/imageclef2011/train.csv" \
	--organ leaf --no-places --no-pictures \
	--credit "Trained on Pl@ntLeaves (ImageCLEF 2011) by Goëau, Bonnet, Joly et al., with images by the photographers of Tela Botanica (Creative Commons)"

starter: datasets install
	$(TRAIN_STARTER) -o shared/leafset/model/starter.leafset \
		--description "Starter model: 71 woody species of France"
	$(TRAIN_STARTER) -o shared/leafset/model/starter-careful.leafset --encoder cascade \
		--description "Careful starter model: 71 woody species of France"

bench: datasets dev $(SERVERS)
	$(BENCH_PYTHON) -m benchmarks.run $(ARGS) "$(DATASETS)" $(BENCHMARKS)

bench-full:
	$(MAKE) bench ARGS=--full BENCHMARKS="$(BENCHMARKS) $(MORE_BENCHMARKS)"
