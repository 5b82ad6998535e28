# A distribution's Python is built with profile-guided optimisation. pyenv's is not, and takes a quarter longer.
PYTHON ?= $(shell /usr/bin/python3 -c 'import ensurepip, tomllib' 2>/dev/null && echo /usr/bin/python3 || echo python3)
BIN := .venv/bin
UV := $(BIN)/uv
UV_VERSION := 0.13.15
INSTALL := $(UV) pip install --quiet --compile-bytecode --python $(BIN)/python
LOCK := $(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml

# Nothing that make starts may reach a real account or report home.
export AWS_ACCESS_KEY_ID := testing
export AWS_SECRET_ACCESS_KEY := testing
export AWS_ENDPOINT_URL := http://127.0.0.1:9
export AWS_EC2_METADATA_DISABLED := true
export CHECKPOINT_DISABLE := 1
export CDK_DISABLE_CLI_TELEMETRY := true
export CDK_DISABLE_VERSION_CHECK := 1
export JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION := 20
unexport AWS_PROFILE AWS_SESSION_TOKEN
# Without bytecode, each process that a test starts compiles all of the source again.
unexport PYTHONDONTWRITEBYTECODE
# Each save of an inventory waits for the disk. Docker's /dev/shm is too small to use, and runs no program.
IN_MEMORY = $(shell findmnt -nb -o AVAIL,OPTIONS /dev/shm 2>/dev/null | tail -1 | awk '$$1 > 4e9 && !/noexec/ {print "TMPDIR=/dev/shm"}')

.PHONY: bench bench-peers soak replay e2e demo install tools test quick lint lock

demo: .venv/.demo
	@$(BIN)/eks-teardown demo

install: .venv/.dev node_modules/.package-lock.json

test: install
	@$(MAKE) --no-print-directory -j 2 lint quick

quick: install
	$(IN_MEMORY) $(BIN)/pytest -q -n 2

# Beside e2e, whose waits are real, it takes only the time that is left over.
soak: install
	$(IN_MEMORY) nice $(BIN)/pytest -q -n 2 -m soak $(if $(SHARE),--share $(SHARE))

replay: install
	SEED=$(SEED) $(BIN)/pytest -q -m soak tests/proof/test_random_worlds.py tests/proof/test_verdicts_are_true.py -k seed-$(SEED)-

# Three workers for two cores: the longest tests mostly wait out the provider's fixed delays.
e2e: install tools
	$(BIN)/pytest -q -n 3 -m e2e

tools: $(addsuffix /.installed,.tools/terraform .tools/opentofu .tools/ministack .tools/busybox)

bench: .venv/.dev .tools/terraform/.installed
	for name in census adoption waiting rerun month calls reading neighbours scale bucket crowd scan state unblocking; do $(BIN)/python -m benchmarks.$$name || exit; done
	$(MAKE) bench-peers

bench-peers: .venv/.dev $(addsuffix /.installed,.tools/terraform .tools/awscli .tools/custodian)
	$(BIN)/python -m benchmarks.peers

# Each pins another botocore than ours, so it gets a virtual environment of its own.
.tools/%/.installed: requirements/%.txt | $(UV)
	$(UV) venv --quiet --clear --python $(BIN)/python $(@D)
	$(UV) pip install --quiet --compile-bytecode --python $(@D)/bin/python -r $<
	@touch $@

.tools/opentofu/.installed: | .tools/terraform/.installed
	rm -rf $(@D)
	micromamba create --yes --quiet --prefix $(CURDIR)/$(@D) --override-channels --channel conda-forge \
		opentofu=1.11.5 terragrunt=1.0.6 terraform=1.15.5 actionlint=1.7.12
	@touch $@

# Alpine's sh and timeout, for the snippets. conda-forge has no BusyBox.
.tools/busybox/.installed:
	rm -rf $(@D) && mkdir -p $(@D)/bin
	cd $(@D) && if own=$$(command -v busybox); then ln -s "$$own" bin/busybox; else \
		fetch() { apt-get download -qq busybox; }; { fetch || { apt-get update -qq && fetch; }; } && dpkg -x busybox_*.deb . \
		|| { echo "make e2e needs busybox on the PATH, or apt-get to fetch it." >&2; exit 1; }; fi
	cd $(@D) && { [ -e bin/busybox ] || ln -s ../usr/bin/busybox bin/busybox; }
	@touch $@

.tools/terraform/.installed:
	@command -v micromamba >/dev/null || { echo "make e2e needs micromamba on the PATH, to install Terraform \
	and its AWS provider from conda-forge. See https://mamba.readthedocs.io" >&2; exit 1; }
	rm -rf $(@D)
	micromamba create --yes --quiet --prefix $(CURDIR)/$(@D) --override-channels --channel conda-forge \
		terraform=1.13.5 terraform-provider-aws=6.46.0
	@touch $@

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: $(UV)
	$(LOCK) --all-extras --group dev -o requirements/dev.txt
	$(LOCK) --extra demo -c requirements/dev.txt -o requirements/demo.txt
	echo ministack==1.5.33 | $(LOCK:pyproject.toml=-) -o requirements/ministack.txt
	echo awscli==1.46.3 | $(LOCK:pyproject.toml=-) -o requirements/awscli.txt
	echo c7n==0.9.53 | $(LOCK:pyproject.toml=-) -o requirements/custodian.txt

node_modules/.package-lock.json: package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund --silent

$(UV):
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv==$(UV_VERSION)

.venv/.%: requirements/%.txt pyproject.toml | $(UV)
	$(INSTALL) -r $< -e .
	@touch $@
