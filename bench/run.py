"""Times sparsehist beside its peers."""

import argparse
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import commands
import file_peers
import gimp
import in_memory
import inputs
import pyvips
import sweep
from report import HEADS, Result, print_head
from rows import COMMAND_ROWS, ROWS
from timing import Limits, processor


def setting(limits: Limits) -> dict[str, object]:
    magick = subprocess.check_output([file_peers.MAGICK, "-version"], text=True)
    return {
        "processor": processor(),
        "cores": len(os.sched_getaffinity(0)),
        "instructions": os.environ.get("SPARSEHIST_CPU", "any"),
        "NumPy without": os.environ.get("NPY_DISABLE_CPU_FEATURES") or "nothing",
        "GB/s read": round(limits.bytes_read / 1e9, 1),
        "ns an increment": round(1e9 / limits.increments, 2),
        "OpenCV": version("opencv-python-headless"),
        "libvips": ".".join(str(pyvips.version(part)) for part in range(3)),
        "ImageMagick": magick.split()[2],
        **{name: version(name) for name in ("NumPy", "Pillow", "scikit-image")},
    }


def results(build: Path, only: str, limits: Limits) -> Iterator[Result]:
    yield from (in_memory.measure(row, limits) for row in ROWS if re.search(only, row.name))
    rows = [row for row in COMMAND_ROWS if re.search(only, row.name)]
    if not inputs.real_photographs():
        print("The public photographs are absent, so their row is left out.", file=sys.stderr)
        rows = [row for row in rows if row.input != "real"]
    if rows:
        yield from commands.measure(build, rows)
    if re.search(only, gimp.NAME):
        yield from gimp.measure(build)


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--only", default="", metavar="REGEX", help="the rows to run")
    parser.add_argument("--json", action="store_true", help="print JSON, not Markdown")
    parser.add_argument("--sweep", action="store_true", help="vary the data and the size instead")
    arguments = parser.parse_args()
    limits = Limits.measure(arguments.build)
    about = setting(limits)
    if arguments.sweep:
        found: Iterator[Result] | Iterator[sweep.Line] = sweep.measure(arguments.only)
    else:
        found = results(arguments.build, arguments.only, limits)
    if arguments.json:
        rows = [each.as_json() for each in found]
        print(json.dumps({"setting": about, "rows": rows}, indent=1))
    else:
        print(", ".join(f"{name}: {value}" for name, value in about.items()), end="\n\n")
        print_head(sweep.HEADS if arguments.sweep else HEADS)
        rows = []
        for each in found:
            each.print()
            rows.append(each.as_json())
    if not rows:
        sys.exit(f"no row matches {arguments.only}")


if __name__ == "__main__":
    main()
