"""Taking the game and its bots out of Python. An export is checked against its source."""

from domino_env.export.checking import Exported
from domino_env.export.javascript import export_js
from domino_env.export.onnx import export_onnx
from domino_env.export.site import export_site
from domino_env.export.wasm import export_wasm

__all__ = ["Exported", "export_js", "export_onnx", "export_site", "export_wasm"]
