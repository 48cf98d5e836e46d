"""What a seat is shown, as numbers. A released version never changes: a new one goes beside it."""
