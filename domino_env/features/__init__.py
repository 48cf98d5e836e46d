"""What a seat is shown, as numbers. A released name or version never changes."""
