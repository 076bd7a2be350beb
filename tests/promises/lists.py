"""The recorded lists of what programs may rely on."""

from pathlib import Path

FOLDER = Path(__file__).parent
STORED = FOLDER / "1.0"


def assert_listed(name, lines):
    recorded, found = set((FOLDER / name).read_text().splitlines()), set(lines)
    assert sorted(recorded - found) == [], "these were promised, and are gone or changed"
    assert sorted(found - recorded) == [], f"these are new: add them to {FOLDER / name}"
