"""Many games at once: the one runner under `BatchGame`, the environments, arena and trainer."""
