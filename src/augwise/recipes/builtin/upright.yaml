format: 1
description: A mirror, mild tilt, zoom, shift and colour, and a hole; for faces and other subjects that have a top
transforms:
  - HorizontalFlip: {p: 0.5}
  - Affine: {scale: [0.82, 1.22], keep_ratio: true, rotate: [-15, 15], translate_percent: [-0.06, 0.06], border_mode: reflect, p: 1}
  - ColorJitter: {brightness: 0.2, contrast: 0.2, saturation: 0.15, hue: 0.02, p: 1}
  - CoarseDropout: {num_holes_range: [1, 1], hole_height_range: [0.1, 0.35], hole_width_range: [0.1, 0.35], p: 0.4}
