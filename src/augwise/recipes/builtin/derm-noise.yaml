format: 1
description: One of the 6 dermatology operators for noise and artefacts
frame: 1024
transforms:
  - OneOf:
      p: 1
      transforms:
        - recipe: derm-additive-noise
        - recipe: derm-medium-add-non-spatial-transformations
        - recipe: derm-advanced-augmentation
        - recipe: derm-advanced-augmentation-2
        - recipe: derm-comprehensive-augmentation
        - recipe: derm-crop-80-comprehensive
