format: 1
description: Always mirror top to bottom
frame: 1024
transforms:
  - VerticalFlip: {p: 1}
