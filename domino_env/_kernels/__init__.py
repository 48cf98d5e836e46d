"""Players that run inside compiled code: the heuristic, the network, sampling and search."""
