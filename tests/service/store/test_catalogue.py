import socket
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from importlib.resources import files
from multiprocessing import get_context

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from analogizer_service.errors import CannotStart, DiskFull
from analogizer_service.settings import Settings
from analogizer_service.store import migrate, schema
from analogizer_service.store.migration import VERSION_TABLE


def test_the_migrations_build_the_declared_schema(store):
    def ours(name, kind, _):
        return kind != "table" or name in schema.metadata.tables

    with store.database.read() as connection:
        options = {"include_name": ours, "version_table": VERSION_TABLE}
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, schema.metadata) == []


def test_the_declared_revision_is_the_newest():
    scripts = ScriptDirectory(str(files("analogizer_service.store") / "migrations"))
    assert scripts.get_heads() == [schema.REVISION]


def test_several_machines_can_migrate_at_once(settings, opened):
    with ProcessPoolExecutor(3, get_context("spawn")) as pool:
        list(pool.map(migrate, [settings] * 3))
    assert opened(settings).models.list()["total"] == 0


def test_a_newer_releases_catalogue_is_refused(store, settings):
    with store.database.write() as connection:
        connection.execute(sa.text(f"UPDATE {VERSION_TABLE} SET version_num = '0999'"))
    with pytest.raises(CannotStart, match=r"newer release.*0999.*Upgrade"):
        migrate(settings)


def test_a_file_that_is_no_catalogue_is_refused_and_left_alone(tmp_path):
    (tmp_path / "catalogue.db").write_text("my notes " * 100)
    with pytest.raises(CannotStart, match=r"catalogue\.db: file is not a database"):
        migrate(Settings(data_dir=tmp_path))
    assert (tmp_path / "catalogue.db").read_text() == "my notes " * 100


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("database_url", "mysql://user:secret@127.0.0.1/db"),
        ("database_url", "secret"),
        ("database_url", "sqlite://"),
        ("storage_url", "ftp://127.0.0.1/files"),
        ("storage_url", "some/folder"),
    ],
)
def test_an_address_of_the_wrong_kind_names_its_setting(tmp_path, setting, value):
    with pytest.raises(CannotStart, match=setting.upper()) as refusal:
        migrate(Settings(data_dir=tmp_path, **{setting: value}))
    assert "secret" not in str(refusal.value)


def test_a_database_that_is_away_is_reported_without_its_password(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"postgresql://user:secret@127.0.0.1:{closed.getsockname()[1]}/db"
        with pytest.raises(CannotStart, match="refused") as refusal:
            migrate(Settings(data_dir=tmp_path, database_url=url))
    assert "secret" not in str(refusal.value)


def test_writes_take_turns(store):
    def increment(_):
        with store.database.write() as connection:
            last = connection.scalar(sa.select(schema.models.c.last_version))
            connection.execute(schema.models.update().values(last_version=last + 1))

    with store.database.write() as connection:
        connection.execute(schema.models.insert().values(name="m", last_version=0, generation=0))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(increment, range(40)))
    with store.database.read() as connection:
        assert connection.scalar(sa.select(schema.models.c.last_version)) == 40


def test_a_full_database_says_so(opened, tmp_path):
    store = opened(Settings(data_dir=tmp_path))
    row = {"name": "d", "revision": 1, "updated_at": 0, "summary": {"text": "x" * 1_000_000}}
    with pytest.raises(DiskFull), store.database.write() as connection:
        connection.exec_driver_sql("PRAGMA max_page_count = 1")
        connection.execute(schema.datasets.insert().values(row))
