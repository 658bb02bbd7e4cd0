#!/usr/bin/env python3
"""Fails if one of Kiln's kernels in these HIP objects spills vector registers on an architecture."""

import argparse
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def kernels_in(path: Path, architecture: str) -> Iterator[dict[str, str]]:
    """Yields the metadata that the compiler has recorded for each."""
    with tempfile.TemporaryDirectory() as folder:
        output_of("llvm-objdump-22", "--offloading", shutil.copy(path, folder))
        for code in Path(folder).glob(f"*{architecture}"):
            for entry in output_of("llvm-readelf-22", "--notes", code).split("- .agpr_count")[1:]:
                yield dict(re.findall(r"^    \.(\w+): +(\S+)$", entry, flags=re.MULTILINE))


def task_of(kernel: dict[str, str]) -> str:
    name = output_of("llvm-cxxfilt-22", kernel["name"]).partition("TaskLoop<")[2]
    return re.sub(r"kiln::(\w+::)?", "", name.partition(">, Kokkos::TeamPolicy")[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("architecture")
    parser.add_argument("objects", nargs="+", type=Path)
    arguments = parser.parse_args()
    kernels = [
        kernel
        for path in arguments.objects
        for kernel in kernels_in(path, arguments.architecture)
        if "TaskLoop" in kernel["name"]
    ]
    spilling = [kernel for kernel in kernels if int(kernel["vgpr_spill_count"]) > 0]
    for kernel in spilling:
        print(f"{kernel['vgpr_spill_count']} beyond {kernel['vgpr_count']}: {task_of(kernel)}")
    print(f"{len(spilling)} of {len(kernels)} kernels spill")
    if spilling or not kernels:
        raise SystemExit(1)


if __name__ == "__main__":
    main()
