from tests.impact.conftest import hub  # noqa: F401
