"""Whole and tiled inference, averaging over flips and turns, and writing the results."""
