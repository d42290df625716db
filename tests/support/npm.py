"""Pinned npm packages, installed once into the user's cache."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from filelock import FileLock


def installed(package):
    """The folder whose node_modules holds `name@version`."""
    give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    if not (shutil.which("node") and shutil.which("npm")):
        give_up("This test needs node and npm on PATH.")
    name = package.rpartition("/")[2].replace("@", "-")
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "sayso", name)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "complete").exists():
            flags = ["--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund", "--fetch-retries=1"]
            command = ["npm", "install", "--prefix", folder, *flags, package]
            npm = subprocess.run(command, capture_output=True, text=True)
            if npm.returncode:
                give_up(f"npm could not install {package}: {npm.stderr}")
            (folder / "complete").touch()
    return folder
