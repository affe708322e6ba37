"""Sets the proof's CUDA program its sum, and judges the answer."""
