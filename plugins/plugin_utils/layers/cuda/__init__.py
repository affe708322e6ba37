"""The logic of the role cuda."""
