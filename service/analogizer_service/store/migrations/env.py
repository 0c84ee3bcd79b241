"""Alembic's entry point. The migration runs inside the caller's transaction."""

from alembic import context

from analogizer_service.store.migration import VERSION_TABLE

context.configure(
    connection=context.config.attributes["connection"],
    version_table=VERSION_TABLE,
    transactional_ddl=True,
)
context.run_migrations()
