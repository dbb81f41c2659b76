format: 1
description: Flips, turns and every warp, each half the time
frame: 1024
transforms:
  - HorizontalFlip: {p: 0.5}
  - VerticalFlip: {p: 0.5}
  - RandomRotate90: {p: 0.5}
  - ShiftScaleRotate: {shift_limit: 0.0625, scale_limit: 0.1, rotate_limit: 20, fill: 0%, p: 0.5}
  - ElasticTransform:
      alpha: 120
      sigma: 6
      alpha_affine: 3.6
      noise_distribution: uniform
      border_mode: reflect_101
      p: 0.5
  - GridDistortion: {num_steps: 5, distort_limit: 0.2, normalized: false, border_mode: reflect_101, p: 0.5}
  - OpticalDistortion: {distort_limit: 0.2, shift_limit: 0.2, border_mode: reflect_101, p: 0.5}
