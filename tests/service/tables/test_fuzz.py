"""Damaged files give our own errors, or a table that can be stored and read back."""

import gzip
import io
import random
import zipfile
from contextlib import suppress

import orjson
import polars as pl
import pytest

from analogizer.errors import AnalogizerError
from analogizer.limits import Limits
from analogizer.table import Options, Schema, Table, infer
from analogizer.table.appending import concatenate, read_more
from analogizer.table.relabelling import relabel
from analogizer_service.tables import read_cells
from tests.service.tables.reading import workbook

ROUNDS = {"parquet": 5, "xlsx": 60}  # Each damaged Parquet file starts a process.
LIMITS = Limits(max_cells=100_000, max_columns=200, max_classes=8)
HEADER = ["id", "x", "town", "day", "label"]
ROWS = [[n, n * 1.25, "AB"[n % 2], f"1{n}/02/2024", n % 3] for n in range(8)]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
FRAME = pl.DataFrame(RECORDS)
EMBEDDED = FRAME.with_columns(e=pl.concat_list("x", "x", "x"))
EMBEDDED.write_parquet(PARQUET := io.BytesIO(), compression="uncompressed")
SEEDS = {
    "csv": FRAME.write_csv().encode(),
    "quoted": FRAME.write_csv(separator=";", quote_style="always", decimal_comma=True).encode(),
    "json": orjson.dumps({"rows": ROWS, "columns": HEADER, "weights": [1] * 8}),
    "jsonl": EMBEDDED.write_ndjson().encode(),
    "libsvm": b"1 1:0.5 3:2\n-1 2:1e3 # note\n1 1:1 2:2 3:3\n",
    "gzip": gzip.compress(FRAME.write_csv().encode(), mtime=0),
    "parquet": PARQUET.getvalue(),
    "xlsx": workbook(data=[HEADER, *ROWS]),
}
SNIPPETS = [
    *(bytes([byte]) for byte in b'"\n\r,;\t :#[]{}-.e09\0\xff\xc3%/'),
    *b'null true NA 1e999 inf 99999999999999999999999 [] {} [[1]] "" 00 1,234 \\ud800'.split(),
    *"é \u2028 ² ٣ \ufeff".encode().split(b" "),
]
CHOICES = {
    "label": HEADER,
    "id": HEADER,
    "weight": HEADER,
    "keep": HEADER,
    "ignore": HEADER,
    "categorical": [*HEADER, "e", "x1"],
    "numeric": [*HEADER, "e"],
    "missing": ["", "0", "A"],
    "decimal": ".,",
    "dates": ["dmy", "mdy"],
    "header": [True, False],
    "delimiter": [",", ";", "space", "tab"],
    "skip": [0, 1, 50],
    "ragged": ["pad", "skip"],
}


def damaged(data, draw):
    data = bytearray(data)
    for _ in range(draw.choice([0, 1, 1, 2, 6])):
        at = draw.randrange(len(data) + 1)
        size = draw.choice([0, 1, 1, 3, 20, 2000])
        data[at : at + size] = draw.choice([*SNIPPETS, b"", data[:at][-30:], draw.randbytes(1)])
    return bytes(data)


def damaged_inside(data, draw):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            new.writestr(
                name, damaged(old.read(name), draw) if "sheet1" in name else old.read(name)
            )
    return file.getvalue()


def exercise(data, options, clean):
    with suppress(AnalogizerError):
        cells = read_cells(data, options=options, limits=LIMITS, names=HEADER)
        more = read_more(cells, clean, clean.labels.levels, LIMITS)
        assert concatenate([clean, more]).n_rows == clean.n_rows + cells.n_rows
    with suppress(AnalogizerError):
        Schema.of(clean.features()).conform(read_cells(data, options=options, limits=LIMITS))
    table = infer(read_cells(data, options=options, limits=LIMITS), limits=LIMITS)
    meta, arrays = table.state()
    everything = range(table.n_rows)
    rows = orjson.dumps(table.rows(everything))
    try:
        stored = Table.from_state(orjson.loads(orjson.dumps(meta)), arrays)
    except AnalogizerError as error:
        raise AssertionError("a table could not be read back") from error
    assert orjson.dumps(stored.rows(everything)) == rows
    for column in table.columns[:6]:
        with suppress(AnalogizerError):
            relabel(stored, column.name, LIMITS).rows(everything)
    Schema.of(clean.features()).conform(stored, labelled=True)


@pytest.mark.parametrize("form", SEEDS)
def test_a_damaged_file_gives_a_table_or_one_of_our_errors(form):
    clean = infer(read_cells(SEEDS[form]))
    outcomes = set()
    for seed in range(ROUNDS.get(form, 250)):
        draw = random.Random(seed)
        data = (damaged_inside if form == "xlsx" and seed % 4 else damaged)(SEEDS[form], draw)
        chosen = draw.sample(list(CHOICES), draw.choice([0, 0, 1, 2]))
        try:
            exercise(data, Options(**{key: draw.choice(CHOICES[key]) for key in chosen}), clean)
            outcomes.add("read")
        except AnalogizerError as error:
            orjson.dumps([error.detail, error.errors])
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}
