from tests.app.conftest import database_url, make, postgres

__all__ = ["database_url", "make", "postgres"]
