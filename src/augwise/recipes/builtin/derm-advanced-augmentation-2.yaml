format: 1
description: One warp, flips, one change of tone, one noise, and holes
frame: 1024
transforms:
  - OneOf:
      p: 0.8
      transforms:
        - ShiftScaleRotate: {shift_limit: 0.0625, scale_limit: 0.1, rotate_limit: 20, fill: 0%}
        - ElasticTransform:
            alpha: 120
            sigma: 6
            alpha_affine: 3.6
            noise_distribution: uniform
            border_mode: reflect_101
        - GridDistortion: {num_steps: 5, distort_limit: 0.2, normalized: false, border_mode: reflect_101}
        - OpticalDistortion: {distort_limit: 0.2, shift_limit: 0.2, border_mode: reflect_101}
  - HorizontalFlip: {p: 0.5}
  - VerticalFlip: {p: 0.3}
  - OneOf:
      p: 0.7
      transforms:
        - RandomBrightnessContrast: {brightness_limit: 0.2, contrast_limit: 0.2}
        - CLAHE: {clip_limit: [1, 2]}
        - RandomGamma: {gamma_limit: [80, 120]}
  - OneOf:
      p: 0.4
      transforms:
        - GaussNoise: {std_range: [0.0124, 0.0277]}  # variance 10 to 50 on 0..255
        - ISONoise: {color_shift: [0.01, 0.05], intensity: [0.1, 0.5]}
        - MultiplicativeNoise: {multiplier: [0.9, 1.1]}
  - CoarseDropout: {num_holes_range: [1, 8], hole_height_range: 8, hole_width_range: 8, fill: 0%, fill_mask: 0, p: 0.3}
