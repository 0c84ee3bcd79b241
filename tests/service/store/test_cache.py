import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import sqlalchemy as sa

from analogizer_service.errors import NotFound, StoreUnreachable
from analogizer_service.settings import Settings
from tests.fits import noise
from tests.harness import wait_until


def label(store, ref="m"):
    return store.cache.get(ref).model.predict([[0]]).labels[0]


def test_a_cached_model_is_found_without_a_query(store, model_file):
    store.models.import_file("m", model_file())
    threads = []
    sa.event.listen(
        store.database.engine, "checkout", lambda *_: threads.append(threading.current_thread())
    )
    first = store.cache.get("m")
    assert threading.current_thread() in threads
    threads.clear()
    assert all(store.cache.get(ref) is first for ref in ("m", "m@1", "m@live", "m@01"))
    assert store.cache.versions("m") == [1]
    assert threading.current_thread() not in threads


def test_another_worker_sees_each_write_at_once(store, opened, settings, model_file):
    other = opened(settings)
    for text in "abc":
        store.models.import_file("m", model_file(text))
        assert label(other) == text
    store.models.set_alias("m", "live", 1)
    assert label(other) == "a"
    store.models.delete("m")
    with pytest.raises(NotFound):
        other.cache.get("m@1")
    wait_until(lambda: other.cache.nbytes == 0, what="the deleted versions to be unloaded")


def test_a_worker_that_hears_no_bell_finds_new_models_and_polls_for_changes(
    opened, tmp_path, model_file
):
    shared = Settings(
        database_url=f"sqlite:///{tmp_path}/shared.db", storage_url=(tmp_path / "files").as_uri()
    )
    here, there = (opened(shared, data_dir=tmp_path / name) for name in ("here", "there"))
    assert there.cache.versions("m") == []
    here.models.import_file("m", model_file("a"))
    assert label(there) == "a"
    here.models.import_file("m", model_file("b"))
    wait_until(lambda: label(there) == "b")


def test_the_least_recently_used_model_makes_way(store, opened, settings, model_file):
    for name in "abc":
        store.models.import_file(name, model_file())
    store.cache.get("a")
    cache = opened(settings, model_cache_bytes=2 * store.cache.nbytes).cache
    a, b, _, _ = (cache.get(name) for name in "abac")
    assert len(cache) == 2
    assert cache.get("a") is a
    assert cache.get("b") is not b


def test_a_model_larger_than_the_cache_is_loaded_once(opened, settings, model_file):
    store = opened(settings, model_cache_bytes=1)
    store.models.import_file("m", model_file())
    with ThreadPoolExecutor(8) as pool:
        loaded = list(pool.map(store.cache.get, ["m"] * 16))
    assert len({id(each.model) for each in loaded}) == 1


def test_workers_map_one_copy_of_a_large_models_arrays(opened, tmp_path, model_file):
    table, settings = noise(2000, 100), Settings(data_dir=tmp_path)
    stores = [opened(settings), opened(settings)]
    stores[0].models.import_file("m", model_file(table=table))
    for store in stores:
        assert store.cache.get("m").model.predict(table["rows"][:9]).labels == table["labels"][:9]
    paths = [region.path for region in psutil.Process().memory_maps(grouped=False)]
    shared = [*(tmp_path / "blobs").iterdir(), *(tmp_path / "copies").iterdir()]
    assert len(shared) > 1
    assert [paths.count(str(file)) for file in shared] == [2] * len(shared)


def test_a_model_loads_even_if_its_arrays_cannot_be_shared(opened, tmp_path, model_file):
    table, store = noise(2000, 100), opened(Settings(data_dir=tmp_path))
    store.models.import_file("m", model_file(table=table))
    (tmp_path / "copies").touch()
    assert store.cache.get("m").model.predict(table["rows"][:9]).labels == table["labels"][:9]


def test_a_damaged_or_missing_file_is_reported_and_never_used(opened, tmp_path, model_file):
    store, data = opened(Settings(data_dir=tmp_path)), model_file()
    store.models.import_file("m", data)
    store.models.export("m")[1].write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    with pytest.raises(StoreUnreachable, match=r"m@1.*Restore"):
        store.cache.get("m")
    shutil.rmtree(tmp_path / "blobs")
    with pytest.raises(StoreUnreachable, match="missing"):
        store.cache.get("m")
    with pytest.raises(StoreUnreachable):
        store.check_ready()
