format: 1
description: A mild crop, mirror, tilt, CLAHE, colour and gamma, each half the time
frame: 1024
transforms:
  - RandomResizedCrop: {scale: [0.8, 1], p: 0.5}
  - HorizontalFlip: {p: 0.5}
  - Rotate: {limit: 20, border_mode: reflect_101, p: 0.5}
  - CLAHE: {clip_limit: [1, 4], p: 0.5}
  - HueSaturationValue: {hue_shift_limit: 15, sat_shift_limit: 20, val_shift_limit: 15, p: 0.5}
  - RandomGamma: {gamma_limit: [80, 120], p: 0.5}
