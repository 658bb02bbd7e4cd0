"""Reads the JSON of `perf/run --benchmark_out`, for the scripts beside this one."""

import argparse
import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}


@dataclass
class Shape:
    operation: str
    kind: str
    label: str
    group: str = "main"  # Shapes of one kind and group share a geometric mean.
    yardstick: str = ""  # The portable path is compared with contenders whose names start so,
    size_range: str = ""  # in one mean for each range.
    seconds: dict[str, float] = field(default_factory=dict)
    entries: dict[str, dict[str, Any]] = field(default_factory=dict)  # With counters and the label.

    def fastest(self, wanted: Callable[[str], bool]) -> str:
        """Returns the name of the fastest wanted contender, or an empty one."""
        return min(filter(wanted, self.seconds), key=self.seconds.__getitem__, default="")

    def best_peer(self) -> str:
        return self.fastest(lambda name: not name.startswith(("kiln", "limit", "bare")))

    def speedup(self, contender: str, peer: str) -> float:
        """Returns 0 if either did not run."""
        both = contender in self.seconds and peer in self.seconds
        return self.seconds[peer] / self.seconds[contender] if both else 0


@dataclass
class Run:
    machine: str
    shapes: list[Shape]


def read_run(path: Path) -> Run:
    run = json.loads(path.read_text(encoding="utf-8"))
    shapes: dict[str, Shape] = {}
    for entry in run["benchmarks"]:
        if entry.get("error_occurred"):
            raise ValueError(f"{entry['name']} failed: {entry['error_message']}")
        if entry["run_type"] != "iteration":
            continue
        operation, kind, label, contender = entry["name"].split("/")[:4]
        name = f"{operation}/{kind}/{label}"
        notes = run["context"].get(name, "main").split(";")
        shape = shapes.setdefault(name, Shape(operation, kind, label, *notes))
        shape.seconds[contender] = entry["real_time"] * SECONDS[entry["time_unit"]]
        shape.entries[contender] = entry
    return Run(run["context"]["machine"], list(shapes.values()))


def convert(
    parser: argparse.ArgumentParser, render: Callable[[Run, argparse.Namespace], str]
) -> None:
    """Reads the command line and the run that it names, and writes what `render` makes of them."""
    parser.add_argument("run", type=Path, help="the suite's JSON")
    parser.add_argument("output", type=Path, help="the file to write")
    arguments = parser.parse_args()
    try:
        text = render(read_run(arguments.run), arguments)
        arguments.output.write_text(text, encoding="utf-8")
    except (KeyError, TypeError):
        sys.exit(f"kiln: {arguments.run} is not the JSON of perf/run")
    except (OSError, ValueError) as error:
        sys.exit(f"kiln: {arguments.run}: {error}")
