import json
import signal
import socket
import subprocess

import pytest

from analogizer_service.settings import Settings
from tests.harness import COMMAND, Server, Trainer, environment, free_port, is_running, wait_until
from tests.service.web.helpers import API, LINE, connect, fit, head, problem, read_reply


def refusal(tmp_path, *arguments, command="serve", **settings):
    """What the command prints when it will not start."""
    settings = {"data_dir": tmp_path, "port": free_port(), **settings}
    ended = subprocess.run(
        [*COMMAND, command, *arguments],
        env=environment(**settings),
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert ended.returncode == 1
    (line,) = (line for line in ended.stderr.splitlines() if not line.startswith("{"))
    return line


def trainers(server):
    return [child for child in server.family()[0].children() if "trainer" in child.cmdline()]


def test_a_busy_port_gets_one_sentence(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} on 127.0.0.1 is in use" in refusal(tmp_path, port=port)


@pytest.mark.parametrize(
    ("arguments", "settings", "named"),
    [
        (["--workers", "0"], {}, "--workers"),
        ([], {"max_body_bytes": "lots"}, "ANALOGIZER_MAX_BODY_BYTES"),
        ([], {"cors_origins": "example.test"}, "ANALOGIZER_CORS_ORIGINS"),
        ([], {"api_key": "same", "predict_key": "same"}, "ANALOGIZER_PREDICT_KEY"),
        (["--no-trainer"], {"predict_key": "p"}, "ANALOGIZER_API_KEY"),
        (["--data-dir", f"{__file__}/data"], {}, "--data-dir"),
    ],
)
def test_a_bad_setting_gets_one_sentence_that_names_it(tmp_path, arguments, settings, named):
    assert named in refusal(tmp_path, *arguments, **settings)


def test_the_address_that_kubernetes_puts_in_the_port_variable_is_passed_over(monkeypatch):
    for value, port in ("tcp://127.0.0.1:80", 8000), ("80", 80):
        monkeypatch.setenv("ANALOGIZER_PORT", value)
        assert Settings().port == port


def test_a_trainer_whose_database_is_away_says_so_and_exits(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"postgresql://127.0.0.1:{deaf.getsockname()[1]}/absent"
        assert url.partition("//")[2] in refusal(tmp_path, command="trainer", database_url=url)


def test_a_dead_trainer_is_replaced_and_sigterm_finishes_requests_and_leaves_nothing(tmp_path):
    # The trainer, too, must go by the option and not by the variable that it overrides.
    with Server(tmp_path, "--workers", "2", workers="auto") as server, server.client() as client:
        (first,) = wait_until(lambda: trainers(server))
        first.kill()
        name = fit(client)
        body = b'{"rows": [[0]]}'
        path, length = f"{API}/models/{name}/predict", f"Content-Length: {len(body)}"
        family = server.family()
        with connect(server, head("POST", path, length, "Expect: 100-continue")) as under_way:
            under_way.recv(99)
            server.process.send_signal(signal.SIGTERM)
            wait_until(lambda: sum(map(is_running, family)) < len(family))
            under_way.sendall(body)
            assert read_reply(under_way)[1]["labels"] == ["a"]
        assert server.process.wait(30) == 0
        wait_until(lambda: not any(map(is_running, family)), 3)
        assert not list(tmp_path.glob("analogizer-*"))


@pytest.mark.parametrize("how", ["ctrl-c", "kill the first process"])
def test_no_process_outlives_the_server(tmp_path, how):
    with Server(tmp_path, workers=1) as server:
        wait_until(lambda: trainers(server))
        family = server.family()
        if how == "ctrl-c":
            for process in family:
                process.send_signal(signal.SIGINT)
            assert server.process.wait(30) == 0
            assert "Traceback" not in server.log()
        else:
            server.stop(signal.SIGKILL)
        wait_until(lambda: not any(map(is_running, family)), 15)


def test_the_two_halves_work_apart_and_a_generated_key_guards_them(tmp_path):
    with Server(tmp_path, "--no-trainer", workers=1) as server, server.client() as client:
        queued = client.post(f"{API}/models/m/fit?wait=0.2", json={"data": LINE})
        assert (queued.status_code, queued.json()["state"]) == (202, "queued")
        assert not trainers(server)
        with Trainer(tmp_path):
            location = queued.headers["Location"]
            wait_until(lambda: client.get(location).json()["state"] == "succeeded", 60)
        body = json.dumps({"data": LINE}).encode()
        asking = head("POST", f"{API}/models/later/fit?wait=99", f"Content-Length: {len(body)}")
        with connect(server, asking + body) as waiting:
            wait_until(lambda: client.get(f"{API}/jobs?model=later").json()["total"])
            assert server.stop() == 0
            assert read_reply(waiting)[0] == 202
    with Server(tmp_path, workers=1, predict_key="p") as server, server.client() as client:
        problem(client.get(f"{API}/models/m"), 401)
        key = (server.data_dir / "api-key").read_text().strip()
        reply = client.get(f"{API}/models/m", headers={"Authorization": f"Bearer {key}"})
        assert reply.json()["version"] == 1
        assert "api-key" in server.log()
        assert key not in server.log()
