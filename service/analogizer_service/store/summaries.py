"""What the catalogue says of a dataset. A change of rows updates it without reading the rest."""

from collections import Counter
from typing import Any

from typing_extensions import TypedDict

from analogizer.table import ColumnSummary, Label, Table, label_text


class Summary(TypedDict):
    n_rows: int
    n_unlabelled: int
    label: str | None
    id_column: str | None
    weight_column: str | None
    columns: list[ColumnSummary]
    classes: list[Label]
    class_counts: dict[str, int]
    warnings: list[str]


class Dataset(Summary):
    """`columns` omits the label, id and weight columns. `class_counts` goes by a label's text."""

    name: str
    revision: int
    updated_at: str


class DatasetRow(TypedDict):
    """`row` is in the order of the dataset's `columns`, and `index` counts from 0."""

    index: int
    id: Label | None
    label: Label | None
    weight: float | None
    row: list[Any]


def summarise(table: Table) -> Summary:
    return {
        "label": table.label,
        "id_column": table.id_column,
        "weight_column": table.weight_column,
        "columns": [column.summary() for column in table.columns],
        "warnings": table.warnings,
        **_counted(table.n_rows, _class_counts(table)),
    }


def revised(summary: Summary, added: Table, gone: Table) -> Summary:
    counts = Counter(dict(zip(summary["classes"], _in_class_order(summary), strict=True)))
    counts = counts + _class_counts(added) - _class_counts(gone)
    changes = zip(summary["columns"], added.missing_counts(), gone.missing_counts(), strict=True)
    return {
        **summary,
        "columns": [
            {**each, "missing": each["missing"] + more - less} for each, more, less in changes
        ],
        **_counted(summary["n_rows"] + added.n_rows - gone.n_rows, counts),
    }


def _in_class_order(summary: Summary) -> list[int]:
    return [summary["class_counts"][label_text(value)] for value in summary["classes"]]


def _class_counts(table: Table) -> Counter[Any]:
    if table.labels is None:
        return Counter()
    return +Counter(dict(zip(table.labels.levels, table.labels.counts().tolist(), strict=True)))


class _Counts(TypedDict):
    n_rows: int
    n_unlabelled: int
    classes: list[Label]
    class_counts: dict[str, int]


def _counted(n_rows: int, counts: Counter[Any]) -> _Counts:
    classes = sorted(counts)
    return {
        "n_rows": n_rows,
        "n_unlabelled": n_rows - counts.total(),
        "classes": classes,
        "class_counts": {label_text(value): counts[value] for value in classes},
    }


def warnings_of(summary: Summary) -> list[str]:
    if summary["label"] is None:
        return [*summary["warnings"], "The table has no label. Name one with label when you fit."]
    if not summary["n_unlabelled"]:
        return summary["warnings"]
    return [
        *summary["warnings"],
        f"Rows with no label, which a fit leaves out: {summary['n_unlabelled']:,}. If a text such "
        "as NA is a class, upload with missing= (empty) to keep it.",
    ]


def row_items(table: Table, first: int) -> list[DatasetRow]:
    nothing = [None] * table.n_rows
    parts = zip(
        table.ids or nothing,
        table.labels.values() if table.labels else nothing,
        nothing if table.weights is None else table.weights.tolist(),
        table.rows(range(table.n_rows)),
        strict=True,
    )
    return [
        {"index": index, "id": row_id, "label": label, "weight": weight, "row": row}
        for index, (row_id, label, weight, row) in enumerate(parts, first)
    ]
