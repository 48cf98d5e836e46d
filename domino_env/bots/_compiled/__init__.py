"""The compiled parts of the bots. Like the core, they trust their input."""
