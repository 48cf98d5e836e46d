"""Taking a trained bot out of Python. Every export is checked against the bot that it came from."""

from domino_env.export.checking import Exported
from domino_env.export.javascript import export_js
from domino_env.export.onnx import export_onnx

__all__ = ["Exported", "export_js", "export_onnx"]
