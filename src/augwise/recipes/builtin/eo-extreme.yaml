format: 1
description: eo-aggressive with free turns, grid warps, band shuffling, MixUp and CutMix
oversample: 1  # the first class after the background
transforms:
  - HorizontalFlip: {p: 0.5}
  - VerticalFlip: {p: 0.5}
  - RandomRotate90: {turns: [1, 3], p: 0.5}
  - Rotate: {limit: 45, border_mode: reflect, p: 0.3}
  - Affine: {scale: [0.85, 1.15], keep_ratio: true, border_mode: reflect, p: 0.4}
  - RelativeCrop: {height: [0.7, 1], resize_to: [1, 1], p: 0.4}
  - ElasticTransform: {alpha: 120, sigma: 12, noise_distribution: uniform, border_mode: reflect, p: 0.25}
  - GridDistortion: {num_steps: 4, distort_limit: 0.3, border_mode: reflect, p: 0.2}
  - RandomGain: {gain_range: [0.85, 1.15], p: 0.4}
  - MeanContrast: {factor_range: [0.85, 1.15], p: 0.4}
  - RandomGamma: {gamma_limit: [85, 115], p: 0.3}
  - GaussNoise: {std_range: 0.025, p: 0.25}
  - ChannelNoise: {std_range: 0.02, p: 0.2}
  - ChannelShuffle: {min_channels: 4, p: 0.1}
  - ChannelDropout: {channel_drop_range: [1, 2], min_channels: 3, fill: 0%, p: 0.15}
  - GaussianBlur: {sigma_limit: [0.5, 2], p: 0.25}
  - CoarseDropout: {num_holes_range: [1, 5], hole_height_range: [8, 32], hole_width_range: [8, 32], fill: 0%, p: 0.2}
  - MixUp: {alpha: 0.3, p: 0.2}
  - CutMix: {alpha: 1, p: 0.2}
