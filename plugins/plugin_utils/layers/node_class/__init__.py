"""The logic of the role node_class."""
