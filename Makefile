PYTHON ?= python3
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
BIN := $(CURDIR)/.venv/bin
LAB := $(SUDO) .venv/bin/python -B -m lab
export PATH := $(BIN):$(PATH)
# Container images set this, and every task would then compile the Kubernetes client anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-all test-results test-oldest test-newest package bench lint unit molecule docs lab-up lab-down venv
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

test-all: venv
	python -m tools.all_tests $(PARTS)

test-results: venv
	python -m tools.all_tests --show

test-oldest test-newest: test-%: .venv/%/.ready
	PATH="$(<D:%=$(CURDIR)/%)/bin:$$PATH" pytest tests/unit
	PATH="$(<D:%=$(CURDIR)/%)/bin:$$PATH" molecule test

package: .venv/newest/.ready
	.venv/newest/bin/pytest tests/package

bench: venv
	PYTHONPATH=collections python -m tests.bench $(BENCH)

lint: venv
	ruff check .
	ruff format --check .
	mypy -p ansible_collections.gpufleet.k8s.plugins -p lab -p tools
	ANSIBLE_COLLECTIONS_PATH=$(CURDIR)/collections ansible-lint
	PYTHONPATH=collections lint-imports --no-cache
	python -m tools.lint.lookups
	python -m tools.lint.tasks
	python -m tools.docs --check

unit: venv
	pytest tests/unit tests/awx tests/judges -m "not long"

molecule: venv
	molecule test -s default -s docker

docs: venv
	python -m tools.docs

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

# The oldest and the newest ansible-core that we support, each on a Python that it runs on.
PYTHON_oldest := 3.10
PYTHON_newest := 3.13

.venv/oldest/.ready .venv/newest/.ready: .venv/%/.ready: requirements/%.txt requirements.txt | .venv/.demo
	"$$(python -m lab conda python-$* python=$(PYTHON_$*))/bin/python" -m venv $(@D)
	$(@D)/bin/pip install --quiet --no-compile -r $<
	touch $@
