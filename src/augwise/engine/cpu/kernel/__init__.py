"""The compiled code. `entry` is its one entry point; `lanes` and `memory` are what the rest is written in."""
