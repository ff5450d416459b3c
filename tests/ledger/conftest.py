import pytest

from tests.support.frozen_ledger import connect
from tests.support.postgres import postgres_server


@pytest.fixture(scope="module")
def postgres():
    with postgres_server() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def postgres_url(request):
    if request.param == "sqlite":
        return None
    url = request.getfixturevalue("postgres").url()
    with connect(url) as connection:
        connection.exec_driver_sql("drop schema public cascade; create schema public")
    return url
