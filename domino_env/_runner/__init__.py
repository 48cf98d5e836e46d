"""Many games with bots in their seats: the one loop under the environments, arena and trainer."""
