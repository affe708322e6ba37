"""Plan, result, status and mirror list, as text, JSON and HTML."""
