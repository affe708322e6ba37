"""The logic of the role verify."""
