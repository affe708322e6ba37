"""All I/O with the API server and Helm."""
