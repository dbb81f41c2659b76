format: 1
description: MixUp on every sample; MIX in the face study
frame: 224
transforms:
  - MixUp: {alpha: 1, p: 1}
