format: 1
description: Swap rows and columns
frame: 1024
transforms:
  - Transpose: {p: 0.9}
