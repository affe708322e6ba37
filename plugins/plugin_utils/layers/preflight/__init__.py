"""The logic of the role preflight."""
