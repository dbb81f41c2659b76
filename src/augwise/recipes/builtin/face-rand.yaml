format: 1
description: imgaug's RandAugment; RND in the face study
frame: 224
transforms:
  - ImgaugRandAugment: {n: 2, m: 9, fill: 50%}
