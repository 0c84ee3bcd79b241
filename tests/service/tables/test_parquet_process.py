"""The decoder that is kept between Parquet files."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import psutil
import pytest

from analogizer.errors import OverLimit, Unreadable
from analogizer.limits import Limits
from analogizer_service.tables import read_cells
from tests.harness import is_running, wait_until
from tests.service.tables.reading import parquet

READER = """
import sys
from analogizer_service.tables import read_cells
read_cells(open(sys.argv[1], "rb").read())
print(flush=True)
sys.stdin.read()
"""


def file_of(*numbers):
    return parquet(pl.DataFrame({"x": numbers}))


def numbers_in(data):
    return read_cells(data).numbers.ravel().tolist()


def decoders(parent=None):
    children = filter(is_running, psutil.Process(parent).children())
    return [child for child in children if "parquet_child" in " ".join(child.cmdline())]


def test_files_sent_together_share_a_decoder_and_each_get_their_own_rows():
    read_cells(file_of(0))
    before = decoders()
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(numbers_in, map(file_of, range(40))))
    assert answers == [[n] for n in range(40)]
    assert len(before) == 1
    assert decoders() == before


def test_the_next_file_is_read_after_a_crash_a_damaged_file_or_one_over_a_limit():
    read_cells(file_of(0))
    decoders()[0].kill()
    assert numbers_in(file_of(1)) == [1]
    with pytest.raises(Unreadable):
        read_cells(file_of(2)[:-9])
    with pytest.raises(OverLimit):
        read_cells(file_of(3, 4), limits=Limits(max_cells=1))
    assert numbers_in(file_of(5)) == [5]


def test_the_decoder_ends_when_its_parent_is_killed(tmp_path):
    (path := tmp_path / "rows.parquet").write_bytes(file_of(1))
    command = [sys.executable, "-c", READER, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        (decoder,) = decoders(parent.pid)
        parent.kill()
    wait_until(lambda: not is_running(decoder))
    assert not is_running(decoder)
