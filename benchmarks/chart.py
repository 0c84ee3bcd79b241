"""Draws a run's ratios: python -m benchmarks.chart RESULTS.json CHART.png"""

import json
from collections import defaultdict
from statistics import geometric_mean

import click
from matplotlib.figure import Figure


@click.command()
@click.argument("results", type=click.File())
@click.argument("chart", type=click.Path(dir_okay=False))
def main(results, chart) -> None:
    """Draw each case that has a target for its mean, from the file that --json wrote."""
    ratios = defaultdict(list)
    for record in json.load(results)["records"]:
        if "ratio" in record and record["target"]["mean"]:
            ratios[record["target"]["name"], record["target"]["mean"]].append(record["ratio"])
    figure = Figure(figsize=(9, 1.4 + 0.36 * len(ratios)), layout="constrained")
    axes = figure.subplots()
    for row, ((_, target), cases) in enumerate(ratios.items()):
        axes.plot(cases, [row] * len(cases), "o", color="#56B4E9", alpha=0.6, label="one case")
        axes.plot(geometric_mean(cases), row, "D", color="#003f66", label="geometric mean")
        axes.plot(target, row, "|", color="#D55E00", markersize=16, mew=2, label="target")
    axes.axvline(1, color="grey", linewidth=1)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.set_xlabel("times as fast as the best peer")
    axes.set_yticks(range(len(ratios)), [name for name, _ in ratios])
    axes.invert_yaxis()
    axes.grid(color="#eeeeee")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(handles=axes.lines[:3], loc="outside upper right", ncols=3, frameon=False)
    figure.savefig(chart, dpi=110)


if __name__ == "__main__":
    main()
