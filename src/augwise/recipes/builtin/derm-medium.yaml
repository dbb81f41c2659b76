format: 1
description: A zoom, a flip, a quarter turn and one warp
frame: 1024
transforms:
  - RelativeCrop: {height: [0.5, 1], width: square, resize_to: [1, 1], p: 0.5}
  - VerticalFlip: {p: 0.5}
  - RandomRotate90: {p: 0.5}
  - OneOf:
      p: 0.8
      transforms:
        - ElasticTransform:
            alpha: 120
            sigma: 6
            alpha_affine: 3.6
            noise_distribution: uniform
            border_mode: reflect_101
            p: 0.5
        - GridDistortion: {num_steps: 5, distort_limit: 0.3, normalized: false, border_mode: reflect_101, p: 0.5}
        - OpticalDistortion: {distort_limit: 1, shift_limit: 0.5, border_mode: reflect_101, p: 1}
