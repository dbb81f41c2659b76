"""Turns a file that Albumentations saved into a recipe of the same strength, by what its version meant."""

from augwise.recipes.ported.tree import is_ported, translate

__all__ = ["is_ported", "translate"]
