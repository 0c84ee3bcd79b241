"""Small files that ask for a great deal are refused, in a process that has little memory."""

import gzip
import io
import json
import subprocess
import sys
import zipfile

import polars as pl
import pytest

from tests.service.tables.reading import parquet, workbook

MAX_BYTES = 20_000_000
READER = f"""
import json, pathlib, resource, sys
from analogizer.errors import AnalogizerError
from analogizer.table import infer
from analogizer_service.tables import read_cells

resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
def peak():
    return int(pathlib.Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
for warm in (b"a,b\\n1,x\\n", b"1 1:1\\n"):
    read_cells(warm)
outcomes, before = {{}}, peak()
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    try:
        infer(read_cells(path.read_bytes(), max_bytes={MAX_BYTES}))
    except AnalogizerError as error:
        outcomes[path.name] = [error.code, (peak() - before) // 1000]
print(json.dumps(outcomes))
"""


def sheet_with(cells, shared=""):
    """A workbook with this XML as its rows."""
    file = io.BytesIO()
    old = zipfile.ZipFile(io.BytesIO(workbook(data=[["a"]])))
    with old, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new:
        parts = {name: old.read(name) for name in old.namelist()}
        parts["xl/worksheets/sheet1.xml"] = f"<worksheet><sheetData>{cells}</sheetData></worksheet>"
        parts["xl/sharedStrings.xml"] = f"<sst><si><t>{shared}</t></si></sst>"
        for name, part in parts.items():
            new.writestr(name, part)
    return file.getvalue()


ONE = "<c><v>1</v></c>"
FILES = {
    "gzip": lambda: gzip.compress(b"0" * 10_000_000) * 400,
    "xlsx that unpacks hugely": lambda: sheet_with(" " * MAX_BYTES),
    "xlsx with a far cell": lambda: sheet_with(
        f'<row>{ONE}</row><row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'
    ),
    "xlsx that is nearly empty": lambda: sheet_with(
        f'<row>{ONE * 200}</row><row r="1000000">{ONE}</row>'
    ),
    "xlsx that repeats a long text": lambda: sheet_with(
        '<row><c t="s"><v>0</v></c></row>' * 10_000, "x" * 1_000_000
    ),
    "LIBSVM index": lambda: b"1 2000000000:1\n",
    "LIBSVM area": lambda: b"1 99999:1\n" * 100_000,
    "CSV width": lambda: b"," * 15_000_000,
    "CSV with one wide row": lambda: b"a,b\n" + b"1,2\n" * 300 + b"," * 15_000_000,
    "CSV area": lambda: b"a," * 50_000 + b"\n1" * 100_000,
    "JSON keys": lambda: json.dumps([{str(n): 1} for n in range(50_000)]).encode(),
    "Parquet list": lambda: parquet(pl.DataFrame({"e": [[0] * 200_000]})),
    "nested JSON": lambda: b"[" * 1_000_000 + b"]" * 1_000_000,
    "nested cell": lambda: b'[{"a": ' + b"[" * 1000 + b"]" * 1000 + b"}]",
}
CODES = {"nested JSON": "unreadable_body", "nested cell": "invalid_table"}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for name, make in FILES.items():
        (folder / name).write_bytes(make())
    run = subprocess.run([sys.executable, "-c", READER, folder], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


@pytest.mark.parametrize("name", FILES)
def test_it_is_refused_before_the_memory_is_taken(name, outcomes):
    code, megabytes_added = outcomes[name]
    assert code == CODES.get(name, "over_limit")
    assert megabytes_added < 200
