"""update_docs.py GENERATOR [--check]: rewrites the filter reference and the code that the manual quotes from files."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
# A link to a file on a line of its own, and then a block of code.
QUOTE = re.compile(r"^(\[[^\n]*\]\((\.\./[^)\n]+)\):\n\n```\w+\n).*?^```$", re.S | re.M)


def with_quotes(page: Path) -> str:
    return QUOTE.sub(lambda quote: f"{quote[1]}{(page.parent / quote[2]).read_text()}```", page.read_text())


def main(generator: str, *flags: str) -> str | None:
    pages = {page: with_quotes(page) for page in ROOT.glob("docs/*.md")}
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([generator, "reference", f"{folder}/page"], check=True)
        pages[ROOT / "docs/filters.md"] = Path(folder, "page").read_text()
    stale = [page for page, text in pages.items() if not page.exists() or page.read_text() != text]
    if stale and "--check" in flags:
        return f"Out of date: {', '.join(page.name for page in stale)}. Run ./check format"
    for page in stale:
        page.write_text(pages[page])
    return None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
