"""Alembic's entry. The app hands over a connection that already holds the database's lock."""

from alembic import context

from secondguess.app.models import Base

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    render_as_batch=True,
)
with context.begin_transaction():
    context.run_migrations()
