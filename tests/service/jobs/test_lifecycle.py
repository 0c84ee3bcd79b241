"""Fits and versions on the shared server, whichever back end it has."""

from concurrent.futures import ThreadPoolExecutor

from tests.fits import V1, answer, fit, point, predicting, reply, version_numbers
from tests.harness import unique


def test_fits_of_one_name_at_once_get_a_version_each(api):
    name = unique()
    with ThreadPoolExecutor(4) as pool:
        versions = list(pool.map(lambda label: fit(api, name, label)["version"], "abcd"))
    assert sorted(versions) == version_numbers(api, name) == [1, 2, 3, 4]
    assert [answer(api, f"{name}@{number}")[1] for number in versions] == list("abcd")


def test_promoting_under_load_fails_no_request_and_mixes_no_versions(server, api):
    name = unique()
    fit(api, name, "a")
    with predicting([server] * 3, name) as outcomes:
        fit(api, name, "b")
        for version in [1, 2] * 10:
            reply(point(api, name, "live", version))
            with server.client() as any_worker:
                assert answer(any_worker, name)[0] == version
    assert set(outcomes) == {(1, "a"), (2, "b")}


def test_a_failed_fit_takes_no_version_and_leaves_live_alone(api):
    name = unique()
    fit(api, name)
    xor = {"rows": [[0, 0], [1, 1], [0, 1], [1, 0]], "labels": [0, 0, 1, 1]}
    request = {"data": xor, "kernel": "linear", "loss": "hard_margin"}
    problem = reply(api.post(f"{V1}/models/{name}/fit?wait=90", json=request), 422)
    assert problem["code"] == "not_separable"
    assert answer(api, name) == (1, "a")
    assert fit(api, name)["version"] == 2
