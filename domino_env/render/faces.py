"""The face of half a tile: where its pips go, and their colour."""

# Each number has its own colour, as in real double-nine and double-twelve sets.
PIP_COLOURS = (
    "#22252b", "#1287b8", "#2b8a3e", "#d6303a", "#8a5a2b", "#1f4fc4", "#c77700",
    "#8e3bb8", "#0b7f78", "#30343c", "#e0560f", "#a3204f", "#5f6b1c",
)  # fmt: skip


def _grid(*rows: str) -> tuple[complex, ...]:
    reach = 0.52 if len(rows) == 3 else 0.6
    return tuple(
        complex(0.52 * (column - 1), reach * (2 * row / (len(rows) - 1) - 1))
        for row, marks in enumerate(rows)
        for column, mark in enumerate(marks)
        if mark == "o"
    )


# By number: the pips on an upright tile, from the centre of a square of side 2.
PIPS = (
    _grid("...", "...", "..."),
    _grid("...", ".o.", "..."),
    _grid("..o", "...", "o.."),
    _grid("..o", ".o.", "o.."),
    _grid("o.o", "...", "o.o"),
    _grid("o.o", ".o.", "o.o"),
    _grid("o.o", "o.o", "o.o"),
    _grid("o.o", "ooo", "o.o"),
    _grid("ooo", "o.o", "ooo"),
    _grid("ooo", "ooo", "ooo"),
    _grid("ooo", "o.o", "o.o", "ooo"),
    (*_grid("ooo", "o.o", "o.o", "ooo"), 0j),
    _grid("ooo", "ooo", "ooo", "ooo"),
)
PIP_RADII = tuple(0.2 if len(pips) <= 9 else 0.165 for pips in PIPS)
