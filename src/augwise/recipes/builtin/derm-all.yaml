format: 1
description: One of the 20 dermatology operators, or the untouched image
frame: 1024
transforms:
  - OneOf:
      p: 1
      transforms:
        - recipe: none
        - recipe: derm-horizontal-flip
        - recipe: derm-vertical-flip
        - recipe: derm-random-rotate90
        - recipe: derm-transpose
        - recipe: derm-elastic-transform
        - recipe: derm-grid-distortion
        - recipe: derm-optical-distortion
        - recipe: derm-pad-if-needed
        - recipe: derm-center-crop
        - recipe: derm-random-sized-crop
        - recipe: derm-random-sized-crop-0.1
        - recipe: derm-additive-noise
        - recipe: derm-medium
        - recipe: derm-medium-add-non-spatial-transformations
        - recipe: derm-composite-aug
        - recipe: derm-advanced-augmentation
        - recipe: derm-advanced-augmentation-2
        - recipe: derm-comprehensive-augmentation
        - recipe: derm-crop-80-comprehensive
        - recipe: derm-color-transform
