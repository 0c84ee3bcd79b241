"""A real full disk: a small tmpfs that only the server can see."""

import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from tests.fits import V1, answer, answering, fit, noise, point, reply, version_numbers
from tests.harness import Server, wait_until, with_own_mounts


@pytest.fixture(scope="module")
def small_disk(tmp_path_factory):
    """A server on a 16 MiB disk, and that disk's path from outside."""
    disk = tmp_path_factory.mktemp("disk")
    if not (prefix := with_own_mounts('mount -t tmpfs -o size=16m tmpfs "$0"', disk)):
        pytest.skip("needs a mount namespace")
    folder = tmp_path_factory.mktemp("full")
    with Server(folder, prefix=prefix, data_dir=disk, workers=1, sweep_after_seconds=1) as server:
        yield server, Path(f"/proc/{server.process.pid}/root{disk}")


def fill(disk, leaving=0):
    with suppress(OSError):
        (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - leaving))
        while not leaving:
            with (disk / "filler").open("ab", buffering=0) as filler:
                filler.write(bytes(1 << 16))


def test_a_full_disk_refuses_writes_while_predictions_go_on(small_disk):
    server, disk = small_disk
    with server.client() as api:
        fit(api, "m")
        exported = api.get(f"{V1}/models/m/export").content
        fill(disk)
        for refusal in (
            api.put(f"{V1}/datasets/d", json=answering("a")),
            api.post(f"{V1}/models/m/fit", json={"data": answering("b")}),
            api.post(f"{V1}/models/m/import", content=exported),
            point(api, "m", "next", 1),
        ):
            assert reply(refusal, 507)["code"] == "disk_full"
        assert answer(api, "m") == (1, "a")
        assert version_numbers(api, "m") == [1]
        assert api.get("/readyz").status_code == 200

        (disk / "filler").unlink()
        assert fit(api, "m", "b")["version"] == 2
        assert api.get(f"{V1}/datasets/d").status_code == 404


def test_a_model_with_no_room_fails_its_job_and_deleting_makes_room(small_disk):
    server, disk = small_disk
    table, request = noise(2000, 100), {"dataset": "first", "algorithm": "knn"}
    with server.client() as api:
        for name in ("first", "second"):
            reply(api.put(f"{V1}/datasets/{name}", json=table), 201)
        fill(disk, leaving=5 << 20)
        reply(api.put(f"{V1}/datasets/third", json=table), 507)
        assert reply(api.post(f"{V1}/models/big/fit", json=request), 507)["code"] == "disk_full"

        reply(api.delete(f"{V1}/datasets/second"), 204)
        wait_until(lambda: shutil.disk_usage(disk).free > 6 << 20, what="the sweep")
        assert reply(api.post(f"{V1}/models/big/fit", json=request), 201)["version"] == 1
        (disk / "filler").unlink()
