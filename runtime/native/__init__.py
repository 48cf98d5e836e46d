"""The calls of `export --format wasm`, which `docs/exporting.md` describes.

Each takes and gives only numbers, and answers any argument that it cannot use with `NONE`.
Its docstring goes into the C header.
"""

from runtime.entries import Entries
from runtime.native import advice, game, positions

CALLS = Entries(game.CALLS | positions.CALLS | advice.CALLS)
