format: 1
description: Always mirror left to right
frame: 1024
transforms:
  - HorizontalFlip: {p: 1}
