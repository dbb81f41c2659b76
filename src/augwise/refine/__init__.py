"""Refining a model's masks with SAM or MedSAM. `settings` loads no PyTorch, so nothing is imported here."""
