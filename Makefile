BIN := .venv/bin
SAMPLE := .venv/sample
# With it set, each process compiles torch, transformers and MLflow again, which triples its start-up.
unexport PYTHONDONTWRITEBYTECODE

.DEFAULT_GOAL := help
.PHONY: help run test lint bench gpu scoreboard pipeline lock images check-images deploy undeploy env backup restore test-cluster

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-13s %s\n", $$1, $$2 }' Makefile

.venv/installed: requirements.lock pyproject.toml .python-version
	@scripts/set-up
	@touch $@

.tools/installed: scripts/install-test-servers .venv/installed
	scripts/install-test-servers .tools
	@touch $@

# The shell reads IMAGES and EVAL from the environment, so any folder name is safe.
run: .venv/installed ## Train on IMAGES=dir [EVAL=dir] [ARGS="--preset quick"], or on a generated sample
ifdef IMAGES
	@$(BIN)/headcount run "$$IMAGES" $${EVAL:+--eval "$$EVAL"} $(ARGS)
else
	@$(BIN)/python examples/generate_sample.py $(SAMPLE)
	@$(BIN)/headcount run $(SAMPLE)/train_data/images --eval "$${EVAL:-$(SAMPLE)/test_data}" \
		--preset quick --config examples/sample.yaml --name headcount-sample $(ARGS)
endif

# In the order of the folders, so that the long tests do not come last.
test: .tools/installed ## Run the tests [ARGS="-k name"]; those on real photos need HEADCOUNT_DATA
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup --no-loadscope-reorder $(ARGS)

lint: .venv/installed ## Check style, types and the direction of imports
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	PYTHONPATH=. $(BIN)/lint-imports

bench: .venv/installed ## Time counting, labelling and training [MODEL=REF] [ARGS="--only counting"]; needs HEADCOUNT_DATA
	$(BIN)/python -m benchmarks --model "$${MODEL:-starter}" $(ARGS)

gpu: .venv/installed ## Check the GPU against the CPU, then time labelling, training and counting on it
	$(BIN)/pytest -k fastest_device
	$(BIN)/python -m benchmarks --only device

scoreboard: .venv/installed ## Score every scene [MODEL=REF] [ARGS="--train --only Mall"]; needs HEADCOUNT_DATA
	$(BIN)/python -m benchmarks.scoreboard --model "$${MODEL:-starter}" $(ARGS)

pipeline: .venv/installed ## Compile pipelines/headcount.yaml
	$(BIN)/python -m pipelines

lock: .venv/installed ## Update requirements.lock from pyproject.toml [ARGS=--upgrade]
	$(BIN)/uv pip compile --quiet --universal --python .venv --all-extras --no-header --no-annotate $(ARGS) \
		pyproject.toml --output-file requirements.lock

images: .venv/installed ## Build the worker and MLflow images
	$(BIN)/python -m deploy images

check-images: .venv/installed ## Build both with buildah, and run real steps in them as their users
	scripts/check-images

deploy: .venv/installed ## Put the images, MinIO, MLflow and the pipeline on the current cluster
	@$(BIN)/python -m deploy up

undeploy: .venv/installed ## Remove the servers; keep the volumes and secrets
	@$(BIN)/python -m deploy down

env: .venv/installed ## Print the exports that point `headcount` at the cluster
	@$(BIN)/python -m deploy env

backup: .venv/installed ## Copy the secrets, MLflow's database and the bucket to DIR=folder
	@$(BIN)/python -m deploy backup

restore: .venv/installed ## Deploy with the contents of the backup in DIR=folder
	@$(BIN)/python -m deploy restore

test-cluster: .venv/installed ## Deploy, train, break and restore on the current cluster; asks first
	@$(BIN)/python -m tests.cluster $(ARGS)
