format: 1
description: An affine jitter, with a faint elastic warp
frame: 1024
transforms:
  - ElasticTransform:
      alpha: 1
      sigma: 50
      alpha_affine: 50
      noise_distribution: uniform
      border_mode: reflect_101
      p: 1
