"""The logic of the role scheduler_policy."""
