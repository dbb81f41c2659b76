format: 1
description: nnU-Net's default for medical images; turns, zoom, noise, blur, tone and flips
transforms:
  - Rotate: {limit: 180, border_mode: reflect, p: 0.2}
  - Affine: {scale: [0.7, 1.4], keep_ratio: true, border_mode: reflect, p: 0.2}
  - GaussNoise: {std_range: [0, 0.025], p: 0.1}
  - GaussianBlur: {sigma_limit: [0.5, 1], p: 0.2}
  - RandomGain: {gain_range: [0.75, 1.25], p: 0.15}
  - MeanContrast: {factor_range: [0.75, 1.25], p: 0.15}
  - Downscale: {scale_range: [0.5, 1], interpolation_pair: {downscale: nearest, upscale: cubic}, p: 0.25}
  - RandomGamma: {gamma_limit: [70, 150], invert: true, p: 0.1}
  - RandomGamma: {gamma_limit: [70, 150], p: 0.3}
  - HorizontalFlip: {p: 0.5}
  - VerticalFlip: {p: 0.5}
