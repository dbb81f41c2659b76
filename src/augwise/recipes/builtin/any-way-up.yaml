format: 1
description: Any flip or turn, mild zoom, shift and colour; for skin, slides and other subjects that have no top
transforms:
  - D4: {p: 1}
  - Affine: {scale: [0.82, 1.22], keep_ratio: true, rotate: [-30, 30], translate_percent: [-0.06, 0.06], border_mode: reflect, p: 1}
  - ColorJitter: {brightness: 0.15, contrast: 0.2, saturation: 0.15, hue: 0.02, p: 1}
