import pytest

from stores.db.database import open_database


@pytest.fixture(autouse=True)
def _copied_schema():
    """Here, every new database is made by the migrations."""


@pytest.fixture(params=["sqlite", "postgres"])
async def url(request, postgres_server):
    return (
        "sqlite:///test.db" if request.param == "sqlite" else await postgres_server.new_database()
    )


@pytest.fixture
async def database(url):
    async with open_database(url) as database:
        yield database
