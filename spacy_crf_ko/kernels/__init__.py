"""How this package uses Numba: compiling, the cache, vector instructions and flat offsets."""
