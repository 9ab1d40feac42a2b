"""Folders that sit at the top of a checkout and inside an installed package."""

from pathlib import Path


def shipped(folder: str) -> Path:
    package = Path(__file__).parent
    installed = package / "_shipped" / folder
    return installed if installed.is_dir() else package.parent / folder
