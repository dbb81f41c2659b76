format: 1
description: Gaussian noise of 3 to 7 grey levels
frame: 1024
transforms:
  - GaussNoise: {std_range: [0.0124, 0.0277], p: 1}  # variance 10 to 50 on 0..255
