import subprocess
import sys
from pathlib import Path

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
]


def test_generated_requests_get_no_server_error_and_no_undocumented_reply(points, tmp_path):
    command = [
        *(Path(sys.executable).with_name("schemathesis"), "--no-color"),
        f"--config-file={Path(__file__).with_name('schemathesis.toml')}",
        *("run", f"{points.url}/openapi.json", "--phases=examples,fuzzing"),
        f"--checks={','.join(CHECKS)}",
        f"--header=Authorization: Bearer {points.settings['api_key']}",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-10_000:] + done.stderr
    # It means little unless its requests got past the key and reached a model.
    entries = points.log_entries()
    predicted = {entry["route"] for entry in entries if entry.get("rows")}
    assert {"/api/v1/models/<ref>/predict", "/v2/models/<ref>/infer"} <= predicted
    assert not [entry for entry in entries if entry["level"] == "error"]
