format: 1
description: The central strip, a tenth of the height
frame: 1024
transforms:
  - RelativeCrop: {height: 0.1, width: 1, position: center, p: 0.9}
