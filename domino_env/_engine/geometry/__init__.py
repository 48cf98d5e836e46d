"""Where each tile lies, for pictures in any language. No rule of play depends on it.

Tiles go down one at a time, knowing nothing of those to come, so none ever moves.
"""
