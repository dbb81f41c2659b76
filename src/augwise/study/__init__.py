"""Studies: which arms to train, running their trials, and what the scores allow one to conclude."""
