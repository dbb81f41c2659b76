"""Runs passes on NumPy arrays, with one compiled kernel that interprets a table of steps."""
