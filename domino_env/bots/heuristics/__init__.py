"""The bots that follow rules of thumb, and run inside the engine."""
