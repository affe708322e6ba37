"""What status.yml shows."""
