"""Fails if a source includes a folder that the table in docs/architecture.md does not let it use."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOURCES = ("kernels", "framework", "gui", "plugins")


def allowed_folders(page: str) -> dict[str, set[str]]:
    """A row may name only rows above it, which rules out cycles."""
    allowed: dict[str, set[str]] = {}
    table = page.partition("## Folders")[2].partition("\n## ")[0]
    for folders, uses in re.findall(r"^\| (`.*?) \| (.*?) ?\|", table, re.M):
        below = {folder for used in re.findall("`(.*?)`", uses) for folder in allowed[used]}
        allowed |= {folder: below | {folder} for folder in re.findall("`(.*?)`", folders)}
    return allowed


def folder_of(path: Path) -> str:
    return "/".join(path.parent.parts[:2])


def faults(allowed: dict[str, set[str]]) -> Iterator[str]:
    for source in sorted(path for top in SOURCES for path in (ROOT / top).rglob("*") if path.suffix in (".h", ".cpp")):
        name = source.relative_to(ROOT)
        if folder_of(name) not in allowed:
            yield f"{name}: docs/architecture.md has no row for {folder_of(name)}"
            continue
        for header in re.findall(r'^#include "(.*)"', source.read_text(), re.M):
            if folder_of(Path(header)) not in allowed[folder_of(name)]:
                yield f"{name} includes {header}, which docs/architecture.md does not allow"


if __name__ == "__main__":
    sys.exit("\n".join(faults(allowed_folders((ROOT / "docs/architecture.md").read_text()))) or None)
