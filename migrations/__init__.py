"""The database's Alembic migrations, which the app applies when it opens a database."""
