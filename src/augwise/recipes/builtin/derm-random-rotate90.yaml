format: 1
description: Zero to three quarter turns
frame: 1024
transforms:
  - RandomRotate90: {p: 1}
