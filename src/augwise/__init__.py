"""Find which augmentation helps your images, on a fast and exact augmentation engine."""
