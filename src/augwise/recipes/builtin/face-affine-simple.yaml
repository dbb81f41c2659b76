format: 1
description: Mild zoom, shift and tilt on black, and a mirror; AF(s) in the face study
frame: 224
transforms:
  - Affine: {scale: [0.85, 1.15], keep_ratio: true, translate_px: [-20, 20], rotate: [-15, 15], fill: 0%, p: 1}
  - HorizontalFlip: {p: 0.5}
