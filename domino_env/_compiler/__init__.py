"""All that touches Numba's or LLVM's internals. No other part of the package imports either."""
