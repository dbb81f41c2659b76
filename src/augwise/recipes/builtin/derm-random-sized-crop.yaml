format: 1
description: A random square, stretched to 0.4 of the height by the full width
frame: 1024
transforms:
  - RelativeCrop: {height: [0.4, 1], width: square, resize_to: [0.4, 1], p: 0.9}
