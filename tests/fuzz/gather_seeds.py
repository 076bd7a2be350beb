"""Sorts the small files that tests have left by their formats, and adds the help's options.

Usage: gather_seeds.py PROGRAM TESTS_FOLDER SEEDS_FOLDER
"""

import hashlib
import re
import subprocess
import sys
from pathlib import Path

STARTS = {
    "png": rb"\x89PNG",
    "jpeg": rb"\xff\xd8",
    "tiff": rb"II[*+]|MM\0",
    "npy": rb"\x93NUMPY",
    "pnm": rb"P[1-7fF]\s",
    "histogram": rb"(?s).{0,200}count",
}


def keep(folder, content):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / hashlib.sha1(content).hexdigest()).write_bytes(content)


def main():
    program, tested, seeds = map(Path, sys.argv[1:])
    for path in tested.rglob("*"):
        content = path.read_bytes() if path.is_file() and path.stat().st_size < 16000 else b""
        for target in [name for name, start in STARTS.items() if re.match(start, content)][:1]:
            keep(seeds / target, content)
    for command in (b"count", b"stats", b"equalize", b"clahe", b"stretch", b"match", b"compare"):
        text = subprocess.check_output([program, command, "--help"])
        for option in re.findall(rb"--[a-z-]+", text):
            for value in (b"1,3-5", b"2.5,1e9", b"12x8", b"4G", b"cuda:1"):
                keep(seeds / "options", b"\n".join([command, option, value]))


if __name__ == "__main__":
    main()
