format: 1
name: flips
description: Mirror left to right, and top to bottom
transforms:
  - HorizontalFlip: {p: 0.5}
  - VerticalFlip: {p: 0.5}
