format: 1
description: eo-advanced with crops, elastic warps, blur, noise, dropout and oversampling
oversample: 1  # the first class after the background
transforms:
  - HorizontalFlip: {p: 0.5}
  - VerticalFlip: {p: 0.5}
  - RandomRotate90: {turns: [1, 3], p: 0.5}
  - Affine: {scale: [0.85, 1.15], keep_ratio: true, border_mode: reflect, p: 0.4}
  - RelativeCrop: {height: [0.7, 1], resize_to: [1, 1], p: 0.4}
  - ElasticTransform: {alpha: 120, sigma: 12, noise_distribution: uniform, border_mode: reflect, p: 0.25}
  - RandomGain: {gain_range: [0.85, 1.15], p: 0.4}
  - MeanContrast: {factor_range: [0.85, 1.15], p: 0.4}
  - RandomGamma: {gamma_limit: [85, 115], p: 0.3}
  - GaussNoise: {std_range: 0.025, p: 0.25}
  - ChannelNoise: {std_range: 0.02, p: 0.2}
  - ChannelDropout: {channel_drop_range: [1, 2], min_channels: 3, fill: 0%, p: 0.15}
  - GaussianBlur: {sigma_limit: [0.5, 2], p: 0.25}
  - CoarseDropout: {num_holes_range: [1, 5], hole_height_range: [8, 32], hole_width_range: [8, 32], fill: 0%, p: 0.2}
