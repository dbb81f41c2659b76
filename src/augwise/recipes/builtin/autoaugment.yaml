format: 1
description: One of the 25 pairs of actions found by search on ImageNet
transforms:
  - AutoAugment: {policy: imagenet, fill: 0%}
