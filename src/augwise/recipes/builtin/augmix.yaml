format: 1
description: A blend of the image with three chains of mild actions
transforms:
  - AugMix: {severity: 3, mixture_width: 3, fill: 0%}
