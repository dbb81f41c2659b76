format: 1
description: One change of colour, and noise or JPEG
frame: 1024
transforms:
  - OneOf:
      p: 0.7
      transforms:
        - RandomBrightnessContrast: {brightness_limit: 0.2, contrast_limit: 0.2}
        - HueSaturationValue: {hue_shift_limit: 20, sat_shift_limit: 30, val_shift_limit: 20}
        - RGBShift: {r_shift_limit: 15, g_shift_limit: 15, b_shift_limit: 15}
  - OneOf:
      p: 0.5
      transforms:
        - GaussNoise: {std_range: [0.0124, 0.0277]}  # variance 10 to 50 on 0..255
        - MultiplicativeNoise: {multiplier: [0.9, 1.1]}
        - ImageCompression: {quality_range: [75, 100]}
