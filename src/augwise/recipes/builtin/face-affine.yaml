format: 1
description: Up to four of zoom, shift, tilt and mirror, on a random colour; AF in the face study
frame: 224
transforms:
  - RandomOrder:
      n: [0, 4]
      transforms:
        - Affine: {scale: [0.5, 1.5], keep_ratio: true, fill: random_uniform, p: 1}
        - Affine: {translate_px: [-20, 20], fill: random_uniform, p: 1}
        - Affine: {rotate: [-25, 25], fill: random_uniform, p: 1}
        - HorizontalFlip: {p: 0.5}
