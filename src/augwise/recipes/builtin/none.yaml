format: 1
description: No augmentation
transforms: []
