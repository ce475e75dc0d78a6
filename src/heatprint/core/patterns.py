"""Paths with wildcards, for where no shell has expanded them."""

import glob
from pathlib import Path


def matching(path: Path) -> list[Path]:
    """The paths that a pattern such as `2024-*.csv` matches. One that exists or matches nothing stands for itself."""
    found = [] if path.exists() else glob.glob(str(path), recursive=True)  # noqa: PTH207
    return sorted(map(Path, found)) or [path]
