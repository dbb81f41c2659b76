format: 1
seed: 7
transforms:
  - RandomResizedCrop: {size: [24, 24], scale: [0.5, 1.0], p: 1.0}
  - Compose:
      name: flips
      description: Mirror left to right, and top to bottom
      p: 1.0
      transforms:
        - HorizontalFlip: {p: 0.5}
        - VerticalFlip: {p: 0.5}
  - Rotate: {border_mode: reflect, limit: [-30.0, 30.0], p: 0.8}
  - OneOf:
      p: 0.7
      transforms:
        - GaussianBlur: {p: 0.75}
        - CoarseDropout: {fill: 50%, p: 0.25}
  - RandomBrightnessContrast: {p: 0.8}
