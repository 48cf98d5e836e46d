"""The JSON Schema of a position."""

import json
from pathlib import Path
from typing import Any


def position_schema() -> dict[str, Any]:
    """The JSON Schema of a position."""
    return dict(json.loads(Path(__file__).with_name("position.schema.json").read_bytes()))
