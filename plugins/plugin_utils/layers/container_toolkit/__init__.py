"""The logic of the role container_toolkit."""
