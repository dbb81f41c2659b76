format: 1
description: A random square, stretched to 0.1 of the height by the full width
frame: 1024
transforms:
  - RelativeCrop: {height: [0.1, 1], width: square, resize_to: [0.1, 1], p: 0.9}
