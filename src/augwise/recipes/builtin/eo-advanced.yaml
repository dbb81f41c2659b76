format: 1
description: eo-basic with zoom, brightness, contrast, gamma and noise on one band
transforms:
  - HorizontalFlip: {p: 0.5}
  - VerticalFlip: {p: 0.5}
  - RandomRotate90: {turns: [1, 3], p: 0.5}
  - Affine: {scale: [0.85, 1.15], keep_ratio: true, border_mode: reflect, p: 0.4}
  - RandomGain: {gain_range: [0.85, 1.15], p: 0.4}
  - MeanContrast: {factor_range: [0.85, 1.15], p: 0.4}
  - RandomGamma: {gamma_limit: [85, 115], p: 0.3}
  - ChannelNoise: {std_range: 0.02, p: 0.2}
