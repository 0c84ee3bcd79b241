"""Measures a workbook before it is read.

The reader holds each sheet as a full rectangle, with a copy of every shared text in it, so a small
file can ask for far more memory than it unpacks to.
"""

import io
import string
import zipfile
from contextlib import suppress
from typing import IO
from xml.parsers import expat

from analogizer.errors import OverLimit
from analogizer.limits import Limits
from analogizer.table.cells import check_size

_STEP = 1 << 20
_MOST_EMPTY_CELLS = 5_000_000


def check_workbook(data: bytes, limits: Limits, max_bytes: int) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        archive.getinfo("xl/workbook.xml")
        entries = archive.infolist()
        # zipfile stops at an entry's stated size, and then fails on the checksum if it was false.
        if sum(entry.file_size for entry in entries) > max_bytes:
            raise _unpacks_hugely(max_bytes)
        measure = _Measure()
        for entry in sorted(
            entries, key=lambda entry: "sharedstrings" not in entry.filename.lower()
        ):
            with archive.open(entry) as stream:
                measure.read(stream, entry.file_size)
            _check_extent(measure, limits)
            if measure.text_bytes > max_bytes:
                raise _unpacks_hugely(max_bytes)


def _unpacks_hugely(max_bytes: int) -> OverLimit:
    return OverLimit(
        f"The workbook unpacks to more than the limit of {max_bytes:,} bytes. "
        "Save the sheet as CSV, or send the rows in several requests."
    )


def _check_extent(measure: "_Measure", limits: Limits) -> None:
    check_size(measure.height - 1, measure.width, limits)
    measure.area += measure.height * measure.width
    if measure.area > _MOST_EMPTY_CELLS + 20 * measure.n_values:
        raise OverLimit(
            f"A sheet reaches row {measure.height:,} and column {measure.width:,} but is nearly "
            "empty. Delete the stray cells beyond the table, or save the sheet as CSV."
        )


class _Measure:
    """`height` and `width` are those of the last part read; the rest are sums over all parts."""

    def __init__(self) -> None:
        self.area = self.n_values = self.text_bytes = self.height = self.width = 0
        self._row = self._column = self._size = 0
        self._shared_sizes: list[int] = []
        self._is_shared = False
        self._columns: dict[str, int] = {}

    def read(self, stream: IO[bytes], size: int) -> None:
        self.height = self.width = self._row = self._column = 0
        self._size = size
        self._parser = expat.ParserCreate()
        self._parser.buffer_text = True
        self._parser.StartElementHandler = self._start
        self._parser.StartDoctypeDeclHandler = self._refuse
        is_xml = False
        try:
            while piece := stream.read(_STEP):
                is_xml = is_xml or b"sheetData" in piece or b"sst " in piece[:4096]
                self._parser.Parse(piece)
        except expat.ExpatError:
            # Pictures and the like are not XML, but their size must be true as well.
            while not is_xml and (piece := stream.read(_STEP)):
                is_xml = b"sheetData" in piece
            if is_xml:
                raise

    def _refuse(self, *_: object) -> None:
        raise ValueError("the part does not belong in a workbook")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if ":" in tag:
            tag = tag.rpartition(":")[2]
        if tag == "c":
            self._cell(attributes)
        elif tag in ("v", "is"):
            self.n_values += 1
            self.height, self.width = max(self.height, self._row), max(self.width, self._column)
            self._parser.CharacterDataHandler = self._shared_use if self._is_shared else None
        elif tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 1)), 0
        elif tag == "si":
            self._shared_sizes.append(0)
            self._parser.CharacterDataHandler = self._shared_text
        elif tag == "sst" and int(attributes.get("uniqueCount", 0)) > self._size:
            self._refuse()

    def _cell(self, attributes: dict[str, str]) -> None:
        self._is_shared = attributes.get("t") == "s"
        if (place := attributes.get("r")) is None:
            self._column += 1
            return
        letters = place.rstrip(string.digits)
        if letters not in self._columns:
            digits = reversed(letters.upper()[:8])
            self._columns[letters] = sum((ord(c) - 64) * 26**n for n, c in enumerate(digits))
        self._row, self._column = int(place[len(letters) :]), self._columns[letters]

    def _shared_text(self, text: str) -> None:
        self._shared_sizes[-1] += len(text)

    def _shared_use(self, text: str) -> None:
        with suppress(ValueError, IndexError):
            self.text_bytes += self._shared_sizes[int(text)]
