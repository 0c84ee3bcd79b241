import json

import pandas as pd

from tests.harness import unique
from tests.service.protocols.client_programs import CLIENTS, run_client
from tests.service.protocols.samples import mixed_table, native

ROWS = [["red", -1.5, 0.5], ["blue", 2.0, None]]


def test_a_generated_client_does_the_main_job(server, api, document, tmp_path):
    (tmp_path / "config.json").write_text('{"post_hooks": []}')
    run_client(
        *("openapi-python-client", "generate", "--meta=none"),
        f"--url={server.url}/openapi.json",
        f"--config={tmp_path / 'config.json'}",
        f"--output-path={tmp_path / 'generated'}",
    )
    functions = {file.stem for file in tmp_path.glob("generated/api/*/*.py")} - {"__init__"}
    paths = document["paths"].values()
    assert functions == {each["operationId"] for path in paths for each in path.values()}

    name, table = unique(), pd.DataFrame(mixed_table()["rows"]).to_csv(index=False)
    given = json.dumps({"url": server.url, "name": name, "csv": table, "rows": ROWS})
    script = CLIENTS / "ask_generated.py"
    got = json.loads(run_client("python", script, stdin=given, PYTHONPATH=str(tmp_path)))

    answer = native(api, name, ROWS)
    vectors = api.get(f"/api/v1/models/{name}/support-vectors?limit=2").json()
    assert got == {
        "n_rows": 90,
        "version": 1,
        "n_support": vectors["total"],
        "labels": ["apple", "plüm"],
        "decision_values": answer["decision_function"],
        "total": vectors["total"],
        "indices": [vector["index"] for vector in vectors["items"]],
        "refused": ["invalid_input", ["C"]],
    }
