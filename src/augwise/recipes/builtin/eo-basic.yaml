format: 1
description: Flips and quarter turns; SemanticSeg4EO's default level
transforms:
  - HorizontalFlip: {p: 0.5}
  - VerticalFlip: {p: 0.5}
  - RandomRotate90: {turns: [1, 3], p: 0.5}
