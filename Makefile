PYTHON ?= python3
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
BIN := $(CURDIR)/.venv/bin
LAB := $(SUDO) .venv/bin/python -B -m lab
export PATH := $(BIN):$(PATH)
# Container images set this, and every task would then compile the Kubernetes client anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-all bench lint unit molecule docs lab-up lab-down venv
.NOTPARALLEL:

demo: lab-up
	ansible-playbook -i inventories/lab site.yml
	@echo
	@echo "The cluster is real; its cards are simulated. Use it with:"
	@echo
	@echo "    $(strip $(SUDO) .venv/bin/python) -m lab kubectl get nodes -L gpufleet/class"
	@echo "    $(strip $(SUDO) .venv/bin/python) -m lab kubectl get pods -A -o wide"
	@echo
	@echo "Remove it with: make lab-down"

test: lint unit molecule
	pytest tests/scenarios -m "not long" --durations=5

test-all: test
	pytest tests/judges tests/scenarios -m long --durations=10

bench: venv
	PYTHONPATH=collections python -m tests.bench $(BENCH)

lint: venv
	ruff check .
	ruff format --check .
	mypy -p ansible_collections.gpufleet.k8s.plugins -p lab -p tools
	ANSIBLE_COLLECTIONS_PATH=$(CURDIR)/collections ansible-lint
	python -m tools.variables --check

unit: venv
	pytest tests/unit tests/awx tests/judges -m "not long"

molecule: venv
	MOLECULE_GLOB='molecule/*/molecule.yml' molecule test

docs: venv
	python -m tools.variables

lab-up: .venv/.demo
	$(LAB) up

lab-down: .venv/.demo
	$(LAB) down

venv: .venv/.test

.venv/bin/pip:
	$(PYTHON) -c 'import ensurepip' 2>/dev/null || { $(SUDO) apt-get update && $(SUDO) apt-get install -y python3-venv; }
	$(PYTHON) -m venv .venv

.venv/.demo .venv/.test: .venv/.%: requirements/%.txt requirements/demo.txt requirements.txt | .venv/bin/pip
	@echo "Installing Ansible and the other tools into .venv"
	.venv/bin/pip install --quiet --no-compile -r $<
	touch $@
