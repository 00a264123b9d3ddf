PYTHON ?= python3
UV_VERSION := 0.13.15
UV := .tools/uv/bin/uv
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install test lint format demo run services up

install: $(INSTALLED)

$(UV):
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/pip install --quiet uv==$(UV_VERSION)

$(INSTALLED): pyproject.toml uv.lock | $(UV)
	$(UV) sync --locked --python $(PYTHON)
	touch $@

demo: install
	@$(BIN)/python -m leafset_cli.demo demo
	$(BIN)/leafset identify demo

run: install
	$(BIN)/leafset serve $(ARGS)

services: install
	deploy/run-services.sh $(ARGS)

.env:
	umask 077 && deploy/new-secrets.sh > $@

up: .env
	docker compose up --build --detach --wait
	@docker compose exec -T gateway leafset keys first

test: install
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: install
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .
