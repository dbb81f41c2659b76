format: 1
description: Barrel or pincushion distortion
frame: 1024
transforms:
  - OpticalDistortion: {distort_limit: 0.2, shift_limit: 0.2, border_mode: reflect_101, p: 0.9}
