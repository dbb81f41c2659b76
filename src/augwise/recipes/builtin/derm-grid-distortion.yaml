format: 1
description: Stretch the rows and columns of a grid
frame: 1024
transforms:
  - GridDistortion: {num_steps: 5, distort_limit: 0.3, normalized: false, border_mode: reflect_101, p: 1}
