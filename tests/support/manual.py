"""The pages of the manual, and the snippets in them."""

import re
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
PAGES = {
    str(page.relative_to(REPOSITORY)): page.read_text()
    for pattern in ("README.md", "docs/*.md", "samples/README.md", "tests/*/README.md")
    for page in sorted(REPOSITORY.glob(pattern))
}


def blocks(page):
    """The language and the text of each fenced block."""
    return re.findall(r"^```(\w*)\n(.*?)^```", PAGES[page], re.S | re.M)


def snippets(page, language):
    return [text for written_in, text in blocks(page) if written_in == language]
