"""The logic of the role device_plugin."""
