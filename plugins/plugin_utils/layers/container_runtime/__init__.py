"""The logic of the role container_runtime."""
