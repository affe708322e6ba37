"""Each role's logic, in a folder of its name."""
