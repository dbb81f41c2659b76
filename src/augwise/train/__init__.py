"""The training loop, its losses and its checkpoints. `settings` loads no PyTorch, so nothing is imported here."""
