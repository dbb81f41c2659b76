format: 1
name: none
description: No augmentation
transforms: []
