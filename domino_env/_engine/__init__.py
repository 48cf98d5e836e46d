"""The rules, written once, as compiled functions over one game's state.

Nothing here checks its input, because compiled code checks no bounds. The layers above do.
"""
