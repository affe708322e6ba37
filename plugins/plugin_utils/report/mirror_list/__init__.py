"""What mirror_list.yml shows."""
