"""Edits of JSON, YAML and TOML that keep the rest of the text."""
