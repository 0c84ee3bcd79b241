from concurrent.futures import ThreadPoolExecutor

import pytest

from analogizer.errors import InvalidInput, InvalidModelFile
from analogizer_service.errors import Conflict, NotFound


def numbers(store, name="m"):
    return [version["version"] for version in store.models.versions(name)["items"]]


def test_a_bare_name_means_live_and_an_alias_can_roll_back(store, model_file):
    for promote in (True, True, False):
        store.models.import_file("m", model_file(), promote)
    assert store.models.get("m")["version"] == 2
    store.models.set_alias("m", "live", 1)
    store.models.set_alias("m", "next", 3)
    assert [store.models.get(ref)["version"] for ref in ("m", "m@2", "m@next")] == [1, 2, 3]
    [entry] = store.models.list()["items"]
    assert (entry["version"], entry["aliases"]) == (1, {"live": 1, "next": 3})
    store.models.delete_alias("m", "live")
    with pytest.raises(NotFound, match=r"no alias 'live'.*m@1"):
        store.models.get("m")


def test_a_version_that_an_alias_names_cannot_be_deleted(store, model_file):
    store.models.import_file("m", model_file())
    for ref in ("m@1", "m@live"):
        with pytest.raises(Conflict, match="'live'"):
            store.models.delete(ref)
    assert numbers(store) == [1]


def test_version_numbers_are_never_reused(store, model_file):
    store.models.import_file("m", model_file())
    store.models.import_file("m", model_file(), promote=False)
    store.models.delete("m@2")
    assert store.models.import_file("m", model_file())["version"] == 3
    store.models.delete("m")
    assert store.models.list() == {"items": [], "total": 0}
    assert store.models.import_file("m", model_file())["version"] == 4


def test_imports_at_once_get_a_version_each(store, model_file):
    data = model_file()
    with ThreadPoolExecutor(4) as pool:
        added = pool.map(lambda _: store.models.import_file("m", data)["version"], range(8))
        assert sorted(added) == numbers(store) == list(range(1, 9))


def test_pruning_keeps_the_newest_versions_and_those_with_an_alias(opened, settings, model_file):
    store = opened(settings, keep_versions=2)
    store.models.import_file("m", model_file())
    for _ in range(4):
        store.models.import_file("m", model_file(), promote=False)
    assert numbers(store) == [1, 4, 5]


def test_names_are_only_data(store, model_file):
    names = ["Iris", "iris", "IRIS", "a..", "a.-_", "a_c", "abc", "CON", "null", "0", "x" * 100]
    for name in names:
        store.models.import_file(name, model_file(f"for {name}"))
    assert [entry["name"] for entry in store.models.list()["items"]] == sorted(names)
    store.models.delete("a_c")
    for name in set(names) - {"a_c"}:
        assert store.cache.get(name).model.predict([[0]]).labels == [f"for {name}"]


def test_a_reference_to_nothing_is_not_found(store, model_file):
    store.models.import_file("m", model_file())
    refs = ["M", "m@", "m@0", "m@2", "m@" + "9" * 30, "m@LIVE", "m@1@1", "../m", "m\0", "m' --"]
    for ref in refs:
        for use in (store.models.get, store.models.export, store.models.delete, store.cache.get):
            with pytest.raises(NotFound):
                use(ref)
    with pytest.raises(NotFound):
        store.models.set_alias("m", "live", 2**70)
    with pytest.raises(InvalidInput, match="cannot be a number"):
        store.models.set_alias("m", "2", 1)


def test_lists_are_paged(store, model_file):
    for name in "aaabc":
        store.models.import_file(name, model_file())
    page = store.models.list(offset=1, limit=1)
    assert ([entry["name"] for entry in page["items"]], page["total"]) == (["b"], 3)
    assert [v["version"] for v in store.models.versions("a", 1, 5)["items"]] == [2, 3]
    assert store.models.versions("a", offset=2**70) == {"items": [], "total": 3}


def test_an_export_is_the_file_that_was_imported(store, model_file):
    data = model_file()
    store.models.import_file("m", data)
    filename, path = store.models.export("m")
    assert (filename, path.read_bytes()) == ("m-1.analogizer", data)


def test_a_bad_import_stores_nothing(store, settings, model_file):
    data = model_file()
    for bad in (b"", data[:-1], data[:-1] + bytes([data[-1] ^ 1])):
        with pytest.raises(InvalidModelFile):
            store.models.import_file("m", bad)
    assert not list(settings.data_dir.rglob("*.blob*"))
    assert store.models.import_file("m", data)["version"] == 1
