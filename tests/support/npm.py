"""Pinned npm packages, installed once into the user's cache."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from filelock import FileLock

_FLAGS = ["--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund", "--fetch-retries=1"]


def installed(package):
    """The folder whose node_modules holds `name@version`.

    A folder gets its name only once npm has finished, so one that exists is whole.
    """
    give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    if not (shutil.which("node") and shutil.which("npm")):
        give_up("This test needs node and npm on PATH.")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "sayso", "npm")
    cache.mkdir(parents=True, exist_ok=True)
    name = package.rpartition("/")[2].replace("@", "-")
    folder = cache / name
    with FileLock(cache / f"{name}.lock"):
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=cache, prefix="unfinished-") as scratch:
                fresh = Path(scratch, name)
                fresh.mkdir()
                command = ["npm", "install", "--prefix", fresh, *_FLAGS, package]
                npm = subprocess.run(command, capture_output=True, text=True)
                if npm.returncode:
                    give_up(f"npm could not install {package}: {npm.stderr}")
                fresh.rename(folder)
    return folder
