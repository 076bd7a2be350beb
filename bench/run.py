"""Times sparsehist beside its peers."""

import argparse
import re
from pathlib import Path

import folders
import gimp
import in_memory
from rows import ROWS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--command", type=Path, required=True, help="the sparsehist program")
    parser.add_argument("--only", default="", metavar="REGEX", help="the rows to run")
    arguments = parser.parse_args()
    rows = [row for row in ROWS if re.search(arguments.only, row.name)]
    extensions = [each for each, name in folders.NAMES.items() if re.search(arguments.only, name)]
    in_gimp = re.search(arguments.only, gimp.NAME)
    if not (rows or extensions or in_gimp):
        parser.error(f"no row matches {arguments.only}")
    if rows:
        in_memory.print_table(rows)
    if extensions:
        folders.print_table(arguments.command, extensions)
    if in_gimp:
        gimp.print_table(arguments.command.parents[1])


if __name__ == "__main__":
    main()
