"""The JSON Schema of a position."""

import json
from typing import Any

from domino_env._io.files import shipped


def position_schema() -> dict[str, Any]:
    """The JSON Schema of a position."""
    return dict(json.loads(shipped("server/position.schema.json").read_bytes()))
