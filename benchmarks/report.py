"""Records as lines of text, their verdicts against the targets, and the machine they came from."""

import platform
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import psutil

from analogizer.parallel import core_count
from benchmarks import peers
from benchmarks.measuring import Comparison, Figure, Record
from benchmarks.targets import Target


@dataclass(frozen=True)
class Verdict:
    name: str
    measured: str
    wanted: str
    met: bool

    def __str__(self) -> str:
        outcome = "met" if self.met else "MISSED"
        return f"  {self.name:<48} {self.measured:<40} {self.wanted:<38} {outcome}"


def quantity(value: float, unit: str) -> str:
    if unit == "bytes":
        value, unit = value / 1e6, "MB"
    elif unit == "s" and value < 1:
        value, unit = (value * 1e3, "ms") if value >= 1e-3 else (value * 1e6, "µs")
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def line(record: Record) -> str:
    if isinstance(record, Figure):
        topic, text = record.topic, f"{quantity(record.value, record.unit):>12}"
    else:
        theirs = ", ".join(f"{name} {quantity(v, record.unit)}" for name, v in record.peers.items())
        ours = quantity(record.ours, record.unit)
        topic, text = record.target.name, f"{ours:>12} {record.ratio:7.2f}×   {theirs}"
    note = f"   ({record.note})" if record.note else ""
    return f"  {topic:<40} {record.case:<58} {text}{note}"


def verdicts(records: Sequence[Record]) -> list[Verdict]:
    cases = defaultdict(list)
    ceilings = []
    for record in records:
        if isinstance(record, Comparison):
            cases[record.target].append(record)
        elif record.at_most is not None:
            measured, most = (quantity(v, record.unit) for v in (record.value, record.at_most))
            name, met = f"{record.topic}, {record.case}", record.value <= record.at_most
            ceilings.append(Verdict(name, measured, f"at most {most}", met))
    return [_verdict(target, comparisons) for target, comparisons in cases.items()] + ceilings


def _verdict(target: Target, cases: Sequence[Comparison]) -> Verdict:
    ratios = [case.ratio for case in cases]
    mean = geometric_mean(ratios)
    wanted, met = [], True
    if target.mean is not None:
        wanted.append(f"mean {target.mean:.3g}×")
        met &= mean >= target.mean
    if target.floor is not None:
        since = target.floor_from_seconds
        wanted.append(f"each {target.floor:.3g}×" + (f" from {since:g} s" if since else ""))
        met &= all(c.ratio >= target.floor for c in cases if min(c.peers.values()) >= since)
    measured = f"mean {mean:.2f}× of {len(cases)} ({min(ratios):.2f}× to {max(ratios):.2f}×)"
    return Verdict(target.name, measured, ", ".join(wanted), met)


def hardware() -> dict[str, Any]:
    cpuinfo = Path("/proc/cpuinfo")
    named = cpuinfo.read_text().partition("model name")[2] if cpuinfo.exists() else ""
    return {
        "processor": named.partition("\n")[0].strip("\t :") or platform.machine(),
        "cores": core_count(),
        "memory": f"{psutil.virtual_memory().total / 2**30:.0f} GiB",
        "system": f"{platform.system()} {platform.machine()}",
        "python": platform.python_version(),
        **{name: peers.version(name) for name in ("analogizer", "numba", *peers.PACKAGES)},
    }


def as_json(record: Record) -> dict[str, Any]:
    return asdict(record) | ({"ratio": record.ratio} if isinstance(record, Comparison) else {})
