format: 1
description: Flips, turns, one warp, tone, blur or noise, and holes
frame: 1024
transforms:
  - HorizontalFlip: {p: 0.5}
  - VerticalFlip: {p: 0.5}
  - RandomRotate90: {p: 0.5}
  - OneOf:
      p: 0.3
      transforms:
        - GridDistortion: {num_steps: 5, distort_limit: 0.3, normalized: false, border_mode: reflect_101}
        - OpticalDistortion: {distort_limit: 0.5, shift_limit: 0.2, border_mode: reflect_101}
        - ElasticTransform:
            alpha: 50
            sigma: 25
            alpha_affine: 25
            noise_distribution: uniform
            border_mode: reflect_101
  - OneOf:
      p: 0.3
      transforms:
        - CLAHE: {clip_limit: [1, 2]}
        - RandomGamma: {gamma_limit: [80, 120]}
  - OneOf:
      p: 0.5
      transforms:
        - GaussianBlur: {blur_limit: [3, 5], sigma_limit: 0}
        - GaussNoise: {std_range: [0.0175, 0.0328]}  # variance 20 to 70 on 0..255
  - CoarseDropout:
      num_holes_range: [1, 8]
      hole_height_range: 0.05
      hole_width_range: 0.05
      fill: 0%
      fill_mask: 0
      p: 0.4
