format: 1
description: One to five grey rectangles; CUT in the face study
frame: 224
transforms:
  - CoarseDropout:
      num_holes_range: [1, 5]
      hole_height_range: [0.1, 0.4]
      hole_width_range: [0.1, 0.4]
      overhang: true
      fill: random_grey
      p: 1
