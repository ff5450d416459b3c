PYTHON ?= python3

export DATAHUB_TELEMETRY_ENABLED := false
export SNOWFLAKE_DISABLE_PLATFORM_DETECTION := true
export AWS_EC2_METADATA_DISABLED := true

# uv is much faster, but only pip reads a pip.conf that points to a company's own index.
install = .venv/bin/uv pip install --quiet --compile-bytecode --python $(1)/bin/python $(2) || $(1)/bin/python -m pip install --quiet $(2)
development = '.[test,lint]'

.PHONY: demo test test-lowest lint benchmark

demo: .venv/installed-base
	.venv/bin/python -m demo

test: .venv/installed-test .venv-dbt/installed
	LINEAGE_TEST_DBT=$(CURDIR)/.venv-dbt/bin/dbt .venv/bin/python -m pytest -n auto --dist worksteal

# The same tests, with each dependency and extra at the lowest version that pyproject.toml allows.
test-lowest: .venv-lowest/installed .venv-dbt/installed
	LINEAGE_TEST_DBT=$(CURDIR)/.venv-dbt/bin/dbt .venv-lowest/bin/python -m pytest -n auto --dist worksteal

lint: .venv/installed-test
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

benchmark: .venv/installed-test
	.venv/bin/python -m benchmarks.mining

.venv/bin/uv:
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet uv

.venv/installed-base: pyproject.toml | .venv/bin/uv
	$(call install,.venv,--editable .)
	touch $@

.venv/installed-test: pyproject.toml | .venv/bin/uv
	$(call install,.venv,--editable $(development))
	touch $@

# Each `name>=version` is pinned to that version, so a bound that cannot be installed fails here.
.venv-lowest/installed: pyproject.toml | .venv/bin/uv
	$(PYTHON) -m venv --clear .venv-lowest
	grep -oE '"[a-z][^"]*>=[0-9.]+' pyproject.toml | sed -E 's/"|\[.*\]//g; s/>=/==/' \
		| grep -vE '^(acryl-datahub|sqlglot)=' > .venv-lowest/constraints.txt
	$(call install,.venv-lowest,--constraint .venv-lowest/constraints.txt --editable '.[test]')
	touch $@

# dbt's pins clash with DataHub's.
.venv-dbt/installed: tests/dbt-requirements.txt | .venv/bin/uv
	$(PYTHON) -m venv .venv-dbt
	$(call install,.venv-dbt,--requirement tests/dbt-requirements.txt)
	touch $@
