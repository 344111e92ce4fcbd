"""Reads the files that people write."""

import json
from pathlib import Path


def read_text(path: Path) -> str:
    """UTF-8, with or without a byte-order mark, or the UTF-16 that PowerShell writes."""
    return path.read_text(json.detect_encoding(path.read_bytes()))
