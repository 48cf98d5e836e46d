"""The symmetric network, compiled: NumPy spends longer on its calls than on the arithmetic."""
