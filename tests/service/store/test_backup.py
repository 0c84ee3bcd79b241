import pytest

from analogizer.spec import inherit
from analogizer_service.backup import back_up, restore
from analogizer_service.errors import CannotStart, StoreUnreachable
from analogizer_service.jobs.queue import Jobs
from analogizer_service.settings import Settings
from tests.fits import answering


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_restore_brings_back_versions_aliases_and_jobs(
    store, settings, opened, backend, model_file, tmp_path
):
    for text in "abc":
        store.models.import_file("m", model_file(text))
    store.models.set_alias("m", "live", 2)
    store.models.delete("m@3")
    job = Jobs(store, settings).submit("m", inherit({}, {}), store.datasets.stash(answering("d")))
    assert back_up(settings, tmp_path / "backup") == 3
    before = contents(tmp_path / "backup")

    elsewhere = Settings(data_dir=tmp_path / "restored", **backend())
    restore(elsewhere, tmp_path / "backup")
    restored = opened(elsewhere)
    assert restored.models.versions("m") == store.models.versions("m")
    assert restored.cache.get("m").model.predict([[0]]).labels == ["b"]
    assert Jobs(restored, elsewhere).get(job["id"]) == job
    assert restored.models.import_file("m", model_file())["version"] == 4
    assert contents(tmp_path / "backup") == before


def test_neither_command_overwrites_anything(store, settings, model_file, tmp_path):
    store.models.import_file("m", model_file())
    back_up(settings, tmp_path / "backup")
    with pytest.raises(CannotStart, match="already exists"):
        back_up(settings, tmp_path / "backup")
    with pytest.raises(CannotStart, match="already holds data"):
        restore(settings, tmp_path / "backup")


def test_a_mistyped_folder_is_not_taken_for_an_empty_store(tmp_path):
    with pytest.raises(CannotStart, match="nothing to back up"):
        back_up(Settings(data_dir=tmp_path / "typo"), tmp_path / "backup")
    with pytest.raises(CannotStart, match="not a backup"):
        restore(Settings(data_dir=tmp_path / "data"), tmp_path / "typo")
    assert not list(tmp_path.iterdir())


def test_a_backup_that_fails_leaves_no_folder(store, settings, model_file, tmp_path):
    store.models.import_file("m", model_file())
    path = store.models.export("m")[1]
    store.blobs.files.delete(path.name)
    path.unlink(missing_ok=True)
    with pytest.raises(StoreUnreachable, match="missing"):
        back_up(settings, tmp_path / "backup")
    assert not list(tmp_path.glob("backup*"))
