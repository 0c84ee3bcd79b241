"""Creating the catalogue, and bringing an older one up to this release."""

from pathlib import Path

import sqlalchemy as sa

from analogizer_service.errors import CannotStart, StoreUnreachable
from analogizer_service.store.database import Database, translated_errors
from analogizer_service.store.schema import REVISION

VERSION_TABLE = "analogizer_revision"


def upgrade(database: Database) -> None:
    """Safe to run on several machines at once, and to interrupt."""
    try:
        with database.read() as connection:
            found = checked_revision(connection)
        if found != REVISION:
            _run_migrations(database)
    except (StoreUnreachable, sa.exc.DBAPIError) as error:
        cause = " ".join(str(getattr(error.__cause__, "orig", error.__cause__)).split())
        place = database.url.set(query={}).render_as_string(hide_password=True)
        raise CannotStart(f"Cannot open the catalogue at {place}: {cause}") from error


def checked_revision(connection: sa.Connection) -> str | None:
    """The catalogue's revision, or None if the database is empty. Refuses a newer release's."""
    if not sa.inspect(connection).has_table(VERSION_TABLE):
        return None
    found = connection.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}"))
    if found is not None and found > REVISION:
        raise CannotStart(
            f"The catalogue was written by a newer release of Analogizer (format {found}; this "
            f"release reads up to {REVISION}). Upgrade Analogizer, or restore an older backup."
        )
    return found


def _run_migrations(database: Database) -> None:
    from alembic import command
    from alembic.config import Config
    from dbos import DBOS

    # The queue's tables come first, so that a catalogue at our revision has them too.
    with translated_errors():
        DBOS.migrate(database.url.render_as_string(hide_password=False))
    config = Config()
    folder = Path(__file__).parent / "migrations"
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    with database.write() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
