"""Statistics as pure functions on arrays: no I/O. docs/methods/statistics.md gives the methods."""
