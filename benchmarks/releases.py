"""An earlier release's code, from git's history."""

import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).parent.parent


def unpack_source(commit: str, folder: Path) -> Path:
    """Returns the commit's `src`, which it puts in `folder`."""
    archive = subprocess.run(["git", "archive", commit, "src"], cwd=CHECKOUT, capture_output=True)
    if archive.returncode:
        raise LookupError(f"needs the commit {commit} in git's history")
    subprocess.run(["tar", "x"], input=archive.stdout, cwd=folder, check=True)
    return folder / "src"
