"""The types of settings, facts and plans; errors; the pins."""
