format: 1
description: Two of torchvision's fourteen actions, at level 9 of 30
transforms:
  - RandAugment: {num_ops: 2, magnitude: 9, fill: 0%}
