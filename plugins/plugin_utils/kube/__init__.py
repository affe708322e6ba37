"""Readers of Kubernetes objects, our labels and annotations, and the snapshot. Nothing here does I/O."""
