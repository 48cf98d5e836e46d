"""The engine and its bots, compiled to WebAssembly. `make runtime` builds them.

`js/` is the JavaScript around them, which an export copies. The rest is needed only to build.
"""
