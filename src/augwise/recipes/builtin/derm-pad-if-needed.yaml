format: 1
description: Pad to the image's own size, which changes nothing
frame: 1024
transforms:
  - PadIfNeeded: {min_height: 1, min_width: 1, p: 1}
