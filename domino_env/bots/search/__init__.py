"""Search, and the analysis of a position. Nothing here allocates, so it runs in WebAssembly too.

The entry points are `plain.search`, `master.master` and `analysis.analyse`. Each takes

- `tables`, an array of one table, and the `hand` of its seat to move;
- `past`, the round's moves as `past_in` gives them;
- `rng`, an array of one generator, which it changes;
- a `Workspace`, and for the last two an `Evaluator` with the expert's network.

Each returns how many legal moves it has listed in the workspace's `moves`, with its results beside
them, or 0 if no deal agrees with the position.
"""
