format: 1
description: At most one each of turn, warp, tone, blur, noise, dropout and tint
frame: 1024
transforms:
  - OneOf:
      p: 0.7
      transforms:
        - RandomRotate90: {p: 0.6}
        - Rotate: {limit: 30, fill: 0%, p: 0.6}
        - HorizontalFlip: {p: 0.5}
        - VerticalFlip: {p: 0.3}
        - ShiftScaleRotate: {shift_limit: 0.0625, scale_limit: 0.1, rotate_limit: 20, fill: 0%, p: 0.6}
  - OneOf:
      p: 0.5
      transforms:
        - OpticalDistortion: {distort_limit: 0.1, shift_limit: 0.1, border_mode: reflect_101, p: 0.6}
        - GridDistortion: {num_steps: 5, distort_limit: 0.2, normalized: false, border_mode: reflect_101, p: 0.6}
        - ElasticTransform:
            alpha: 120
            sigma: 6
            alpha_affine: 3.6
            noise_distribution: uniform
            border_mode: reflect_101
            p: 0.5
  - OneOf:
      p: 0.6
      transforms:
        - RandomBrightnessContrast: {brightness_limit: 0.2, contrast_limit: 0.2, p: 0.7}
        - CLAHE: {clip_limit: [1, 2], p: 0.5}
        - HueSaturationValue: {hue_shift_limit: 10, sat_shift_limit: 20, val_shift_limit: 10, p: 0.5}
        - RandomGamma: {gamma_limit: [80, 120], p: 0.5}
  - OneOf:
      p: 0.4
      transforms:
        - GaussianBlur: {blur_limit: [3, 3], sigma_limit: 0, p: 0.4}
        - MotionBlur: {blur_limit: 3, random_ends: true, p: 0.4}
        - Sharpen: {alpha: [0.1, 0.3], lightness: [0.7, 1], p: 0.5}
  - OneOf:
      p: 0.4
      transforms:
        - GaussNoise: {std_range: [0.0124, 0.0215]}  # variance 10 to 30 on 0..255
        - ISONoise: {color_shift: [0.01, 0.03], intensity: [0.1, 0.3]}
        - MultiplicativeNoise: {multiplier: [0.95, 1.05]}
  - OneOf:
      p: 0.3
      transforms:
        - CoarseDropout: {num_holes_range: [1, 8], hole_height_range: 8, hole_width_range: 8, fill: 0%, p: 0.5}
        - GridDropout: {ratio: 0.1, unit_size_range: [8, 16], random_offset: false, fill: 0%, p: 0.4}
  - OneOf:
      p: 0.4
      transforms:
        - RGBShift: {r_shift_limit: 10, g_shift_limit: 10, b_shift_limit: 10, p: 0.5}
        - ChannelShuffle: {p: 0.3}
        - ToSepia: {p: 0.3}
