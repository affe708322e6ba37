"""The logic of the role nvidia_driver."""
