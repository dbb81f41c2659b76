format: 1
description: One of torchvision's fourteen actions, at any level of a wide scale
frame: 224
transforms:
  - TrivialAugment: {fill: 0%}
