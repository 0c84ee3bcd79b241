import os
import time

import pytest

from analogizer_service.errors import Conflict, StoreUnreachable
from analogizer_service.settings import Settings
from analogizer_service.store import schema
from analogizer_service.store.copies import Copies


def writing(data=b"bytes"):
    return lambda path: path.write_bytes(data)


def hold(store, holder, keys):
    with store.database.write() as connection:
        store.blobs.hold(connection, holder, keys)


def put(store, holder=None, data=b"bytes"):
    with store.blobs.staged(writing(data)) as key:
        if holder is not None:
            hold(store, holder, [key])
    return key


def let_an_hour_pass(store):
    with store.database.write() as connection:
        touched_at = schema.blobs.c.touched_at
        connection.execute(schema.blobs.update().values(touched_at=touched_at - 3600))


def sweep_later(store):
    let_an_hour_pass(store)
    store.blobs.sweep()


def is_stored(store, key):
    store.blobs.copies.path(key).unlink(missing_ok=True)
    try:
        return store.blobs.path(key).is_file()
    except StoreUnreachable as error:
        assert "missing" in error.detail
        return False


def test_a_blob_comes_back_as_it_was_written(store):
    data = os.urandom(12 << 20)
    key = put(store, "a", data)
    assert is_stored(store, key)
    assert store.blobs.path(key).read_bytes() == data


def test_a_blob_stays_until_its_last_holder_lets_go(store):
    key = put(store, "a")
    hold(store, "b", [key])
    hold(store, "a", [])
    sweep_later(store)
    assert is_stored(store, key)
    hold(store, "b", [])
    store.blobs.sweep()
    assert is_stored(store, key), "readers get a grace period"
    sweep_later(store)
    assert not is_stored(store, key)


def test_a_blob_that_was_never_committed_is_swept(store):
    key = put(store)
    sweep_later(store)
    assert not is_stored(store, key)


def test_a_write_that_outlasts_the_grace_period_is_not_swept(opened, settings):
    store = opened(settings, sweep_after_seconds=1)
    with store.blobs.staged(writing()) as key:
        for _ in range(8):
            time.sleep(0.2)
            store.blobs.sweep()
        hold(store, "a", [key])
    assert is_stored(store, key)


def test_a_writer_that_was_frozen_cannot_commit_a_swept_blob(store):
    keys = []

    def write_after_a_freeze(path):
        sweep_later(store)
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(b"late")

    with pytest.raises(Conflict), store.blobs.staged(write_after_a_freeze) as key:
        keys.append(key)
        hold(store, "a", [key])
    assert not is_stored(store, keys[0])


def test_a_failed_write_leaves_nothing(store, settings):
    def fail(path):
        path.write_bytes(b"half")
        raise ValueError

    with pytest.raises(ValueError), store.blobs.staged(fail):
        pass
    assert not list(settings.data_dir.rglob("*.blob*"))


def test_an_error_after_the_commit_keeps_the_blob(store):
    with pytest.raises(StoreUnreachable), store.blobs.staged(writing()) as key:
        hold(store, "a", [key])
        raise StoreUnreachable("The reply to the commit was lost.")
    assert is_stored(store, key)


def test_an_empty_database_sweeps_none_of_anothers_files(
    store, settings, opened, backend, tmp_path
):
    held, in_flight = put(store, "a"), put(store)
    files = settings.storage_url or (settings.data_dir / "blobs").as_uri()
    database_url = type(settings)(**backend()).database_url
    other = opened(
        settings, data_dir=tmp_path / "other", database_url=database_url, storage_url=files
    )
    own = put(other)
    sweep_later(other)
    assert [is_stored(store, key) for key in (held, in_flight, own)] == [True, True, False]


def test_local_copies_stay_within_their_bound_and_go_with_their_blob(tmp_path):
    copies = Copies(Settings(data_dir=tmp_path, local_copies_bytes=250))
    ages = {"new.blob": 0, "new.blob~rows": 100, "old.blob": 200, "gone.blob~rows": 0}
    for name, age in ages.items():
        with copies.adding(name) as file:
            file.write_bytes(bytes(100))
        os.utime(copies.path(name), (time.time() - age,) * 2)
    copies.trim(lambda keys: set(keys) - {"gone.blob"})
    assert {path.name for path in (tmp_path / "copies").iterdir()} == {"new.blob", "new.blob~rows"}
