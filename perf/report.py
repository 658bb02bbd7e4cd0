#!/usr/bin/env python3
"""Writes a page of benchmark results in Markdown, from the JSON of `perf/run --benchmark_out`."""

import argparse
from collections import defaultdict
from collections.abc import Callable
from statistics import geometric_mean

from results import Run, Shape, convert

Column = Callable[[Shape], str]


def table(titles: list[str], rows: list[list[str]], text_columns: int) -> str:
    """Leaves out the columns that are empty."""
    rule = ["---" if i < text_columns else "---:" for i in range(len(titles))]
    kept = [i for i in range(len(titles)) if any(row[i] for row in rows)]
    return "\n".join(f"| {' | '.join(row[i] for i in kept)} |" for row in [titles, rule, *rows])


def number(value: float, pattern: str) -> str:
    return format(value, pattern) if value else ""


def time_of(contender: str) -> Column:
    def cell(shape: Shape) -> str:
        microseconds = shape.seconds.get(contender, 0) * 1e6
        return number(microseconds, ".1f" if microseconds < 1000 else ".0f")

    return cell


def counter(shape: Shape, contender: str, name: str, pattern: str) -> str:
    value = shape.entries.get(contender, {}).get(name)
    return "" if value is None else format(value, pattern)


def kernel(shape: Shape, contender: str = "kiln") -> str:
    return str(shape.entries.get(contender, {}).get("label", "")).removeprefix("kiln::")


def rate(shape: Shape) -> str:
    for name, unit in ("flops", "FLOP/s"), ("bytes_per_second", "B/s"):
        value = shape.entries.get("kiln", {}).get(name, 0)
        if value and shape.operation != "launch":
            return f"{value / 1e12:.2f} T{unit}" if value >= 1e12 else f"{value / 1e9:.1f} G{unit}"
    return ""


def measurements(shapes: list[Shape]) -> str:
    columns: dict[str, Column] = {
        "shape": lambda s: f"{s.kind} {s.label}",
        "kernel": kernel,
        "kiln": time_of("kiln"),
        "rate": rate,
        "speedup": lambda s: number(s.speedup("kiln", s.best_peer()), ".2f"),
        "error": lambda s: counter(s, "kiln", "error", ".1e"),
        "peer error": lambda s: counter(s, s.best_peer(), "error", ".1e"),
        "fast error": lambda s: counter(s, "kiln-fast", "error", ".1e"),
        "extra memory": lambda s: counter(s, "kiln", "extra_memory", ".1%"),
    }
    for shape in shapes:
        for contender in shape.seconds:
            columns.setdefault(contender, time_of(contender))
    return table(list(columns), [[cell(s) for cell in columns.values()] for s in shapes], 2)


def means(titles: list[str], speedups: dict[tuple[str, ...], list[float]]) -> str:
    rows = [
        [*key, str(len(values)), f"{geometric_mean(values):.2f}", f"{min(values):.2f}"]
        for key, values in speedups.items()
    ]
    return table([*titles, "shapes", "geometric mean", "least"], rows, len(titles))


def over_best_peer(shapes: list[Shape]) -> str:
    speedups: dict[tuple[str, ...], list[float]] = defaultdict(list)
    for shape in shapes:
        if speedup := shape.speedup("kiln", shape.best_peer()):
            speedups[shape.operation, shape.kind, shape.group].append(speedup)
    return means(["operation", "type", "group"], speedups) if speedups else ""


def older_over_best_peer(shapes: list[Shape]) -> str:
    speedups: dict[tuple[str, ...], list[float]] = defaultdict(list)
    for shape in shapes:
        for name in "kiln-sm80", "kiln-sm86":
            if speedup := shape.speedup(name, shape.best_peer()):
                speedups[shape.operation, shape.kind, name].append(speedup)
    return means(["operation", "type", "contender"], speedups) if speedups else ""


def path_over_yardstick(shapes: list[Shape], path: str) -> str:
    speedups: dict[tuple[str, ...], list[float]] = defaultdict(list)
    for shape in shapes:
        own = f"kiln-{path}"
        # On a host, the portable path is what `kiln` runs.
        if path == "portable" and own not in shape.seconds and kernel(shape).startswith(path):
            own = "kiln"
        peers = [name for name in shape.seconds if name.startswith(shape.yardstick)]
        if shape.yardstick and peers and own in shape.seconds:
            key = shape.operation, shape.kind, shape.size_range, shape.yardstick
            speedups[key].append(shape.speedup(own, shape.fastest(peers.__contains__)))
    return means(["operation", "type", "range", "peer"], speedups) if speedups else ""


def page(run: Run, arguments: argparse.Namespace) -> str:
    if not run.shapes:
        raise ValueError("the run has no results")
    sections = {
        "Speedup over the fastest peer": over_best_peer(run.shapes),
        "Speedup of the code for 8.0": older_over_best_peer(run.shapes),
        "Speedup of the portable path": path_over_yardstick(run.shapes, "portable"),
        "Speedup of the generic path": path_over_yardstick(run.shapes, "generic"),
    }
    for operation in dict.fromkeys(shape.operation for shape in run.shapes):
        sections[operation] = measurements([s for s in run.shapes if s.operation == operation])
    parts = [
        f"# {arguments.title}",
        f"{run.machine}. {arguments.setup}".strip(),
        "`perf/report.py` wrote this page from one run. Times are in microseconds, and a speedup is the"
        " peer's time over Kiln's.\n[The method](README.md) explains the shapes and the contenders.",
    ]
    parts += [f"## {title}\n\n{text}" for title, text in sections.items() if text]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--title", default="Measurements", help="the page's heading")
    parser.add_argument("--setup", default="", help="a sentence on the machine and the versions")
    convert(parser, page)
