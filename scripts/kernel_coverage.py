"""Lists the lines of device code that the PTX interpreter never executed; exits 1 if there is one.

Usage: kernel_coverage.py RECORDS SOURCES

RECORDS is the folder that SPARSEHIST_PTX_COVERAGE named. Only files under SOURCES count.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

EXIT_SKIP = 77

# As in tests/ptx/load/lexer.c. On the PTX of another nvcc the interpreter may skip tests.
KNOWN_PTX = b"9.0"

VERSION = re.compile(rb"\.version\s+(\S+)")
FILE = re.compile(rb'^\s*\.file\s+(\d+)\s+"([^"]*)"', re.MULTILINE)
STATEMENT = re.compile(
    rb"^[ \t]*(?:"
    rb"\.loc\s+(?P<position>\d+ \d+ \d+)(?:.*inlined_at (?P<caller>\d+ \d+ \d+))?"
    rb"|(?P<instruction>[@a-z].*;)"
    rb"|(?:\.\w+ )?\.(?:entry|func)\b)",
    re.MULTILINE,
)

Line = tuple[Path, int]


def instructions(ptx: bytes, files: dict[bytes, Path]) -> Iterator[tuple[slice, set[Line]]]:
    """Each one's place in the text, and its line in `files` with those it is inlined into."""
    lines: set[Line] = set()
    lines_at: dict[bytes, set[Line]] = {}
    for statement in STATEMENT.finditer(ptx):
        if statement["instruction"]:
            yield slice(*statement.span()), lines
        elif position := statement["position"]:
            file, number, _ = position.split()
            # Line 0 marks code that the compiler made up or merged.
            own = {(files[file], int(number))} if file in files and int(number) else set()
            lines = lines_at[position] = own | lines_at.get(statement["caller"], set())
        else:
            lines = set()


def read_records(records: Path, sources: Path) -> tuple[set[Line], set[Line]]:
    """The lines that have instructions, and those of them that were executed."""
    compiled: set[Line] = set()
    executed: set[Line] = set()
    for record in records.glob("*.ptx"):
        ptx = record.read_bytes()
        paths = {number: Path(name.decode()).resolve() for number, name in FILE.findall(ptx)}
        files = {number: path for number, path in paths.items() if path.is_relative_to(sources)}
        if not files:
            continue
        if VERSION.findall(ptx) != [KNOWN_PTX]:
            print(f"Skipped: this nvcc does not write PTX {KNOWN_PTX.decode()}")
            sys.exit(EXIT_SKIP)
        reached = record.with_suffix(".reached").read_bytes()
        for place, lines in instructions(ptx, files):
            compiled |= lines
            if any(reached[place]):
                executed |= lines
    return compiled, executed


def main() -> None:
    records, sources = map(Path, sys.argv[1:])
    compiled, executed = read_records(records, sources.resolve())
    if not compiled:
        sys.exit(f"{records} has no record of device code under {sources}")
    for path, number in sorted(compiled - executed):
        text = path.read_text().splitlines()[number - 1].strip()
        print(f"{sources / path.relative_to(sources.resolve())}:{number}: never executed: {text}")
    print(f"{len(executed)} of {len(compiled)} lines of device code were executed")
    sys.exit(0 if executed == compiled else 1)


if __name__ == "__main__":
    main()
