"""The checks of `make lint` that are particular to this collection."""
