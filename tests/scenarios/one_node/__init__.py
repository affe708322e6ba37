"""Scenarios that share one cluster. Each but the last leaves it as it found it."""
