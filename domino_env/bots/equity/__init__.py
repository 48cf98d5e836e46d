"""Match equity, and the values and rewards that follow from it."""
