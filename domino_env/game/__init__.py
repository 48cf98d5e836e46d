"""One match, move by move: `Game`, what a seat knows of it, and its records and positions."""
