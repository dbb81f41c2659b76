__version__: 1.3.1
transform:
  __class_fullname__: Compose
  additional_targets: {}
  bbox_params:
    check_each_transform: true
    format: coco
    label_fields: null
    min_area: 0.0
    min_height: 0.0
    min_visibility: 0.0
    min_width: 0.0
  is_check_shapes: true
  keypoint_params:
    angle_in_degrees: true
    check_each_transform: true
    format: xy
    label_fields: null
    remove_invisible: true
  p: 1.0
  transforms:
  - __class_fullname__: HorizontalFlip
    always_apply: false
    p: 1
  - __class_fullname__: VerticalFlip
    always_apply: false
    p: 1
  - __class_fullname__: Transpose
    always_apply: false
    p: 1
  - __class_fullname__: Flip
    always_apply: false
    p: 1
  - __class_fullname__: RandomRotate90
    always_apply: false
    p: 1
  - __class_fullname__: NoOp
    always_apply: false
    p: 1
  - __class_fullname__: InvertImg
    always_apply: false
    p: 1
  - __class_fullname__: ToGray
    always_apply: false
    p: 1
  - __class_fullname__: ToSepia
    always_apply: false
    p: 1
  - __class_fullname__: ChannelShuffle
    always_apply: false
    p: 1
  - __class_fullname__: Equalize
    always_apply: false
    by_channels: true
    mode: cv
    p: 1
  - __class_fullname__: CLAHE
    always_apply: false
    clip_limit:
    - 1
    - 4.0
    p: 1
    tile_grid_size:
    - 8
    - 8
  - __class_fullname__: RandomBrightnessContrast
    always_apply: false
    brightness_by_max: true
    brightness_limit:
    - -0.2
    - 0.2
    contrast_limit:
    - -0.2
    - 0.2
    p: 1
  - __class_fullname__: RandomGamma
    always_apply: false
    eps: null
    gamma_limit:
    - 80
    - 120
    p: 1
  - __class_fullname__: HueSaturationValue
    always_apply: false
    hue_shift_limit:
    - -20
    - 20
    p: 1
    sat_shift_limit:
    - -30
    - 30
    val_shift_limit:
    - -20
    - 20
  - __class_fullname__: RGBShift
    always_apply: false
    b_shift_limit:
    - -20
    - 20
    g_shift_limit:
    - -20
    - 20
    p: 1
    r_shift_limit:
    - -20
    - 20
  - __class_fullname__: Sharpen
    alpha:
    - 0.2
    - 0.5
    always_apply: false
    lightness:
    - 0.5
    - 1.0
    p: 1
  - __class_fullname__: Blur
    always_apply: false
    blur_limit:
    - 3
    - 7
    p: 1
  - __class_fullname__: MedianBlur
    always_apply: false
    blur_limit:
    - 3
    - 7
    p: 1
  - __class_fullname__: MotionBlur
    allow_shifted: true
    always_apply: false
    blur_limit:
    - 3
    - 7
    p: 1
  - __class_fullname__: GaussianBlur
    always_apply: false
    blur_limit:
    - 3
    - 7
    p: 1
    sigma_limit:
    - 0
    - 0
  - __class_fullname__: Normalize
    always_apply: false
    max_pixel_value: 255.0
    mean:
    - 0.485
    - 0.456
    - 0.406
    p: 1
    std:
    - 0.229
    - 0.224
    - 0.225
  - __class_fullname__: ToFloat
    always_apply: false
    max_value: null
    p: 1
  - __class_fullname__: Posterize
    always_apply: false
    num_bits:
    - 4
    - 4
    p: 1
  - __class_fullname__: Rotate
    always_apply: false
    border_mode: 4
    crop_border: false
    interpolation: 1
    limit:
    - -90
    - 90
    mask_value: null
    p: 1
    rotate_method: largest_box
    value: null
  - __class_fullname__: SafeRotate
    always_apply: false
    border_mode: 4
    interpolation: 1
    limit:
    - -90
    - 90
    mask_value: null
    p: 1
    value: null
  - __class_fullname__: ShiftScaleRotate
    always_apply: false
    border_mode: 4
    interpolation: 1
    mask_value: null
    p: 1
    rotate_limit:
    - -45
    - 45
    rotate_method: largest_box
    scale_limit:
    - -0.09999999999999998
    - 0.10000000000000009
    shift_limit_x:
    - -0.0625
    - 0.0625
    shift_limit_y:
    - -0.0625
    - 0.0625
    value: null
  - __class_fullname__: GridDistortion
    always_apply: false
    border_mode: 4
    distort_limit:
    - -0.3
    - 0.3
    interpolation: 1
    mask_value: null
    normalized: false
    num_steps: 5
    p: 1
    value: null
  - __class_fullname__: RandomToneCurve
    always_apply: false
    p: 1
    scale: 0.1
  - __class_fullname__: RandomBrightness
    always_apply: false
    limit:
    - -0.2
    - 0.2
    p: 1
  - __class_fullname__: RandomContrast
    always_apply: false
    limit:
    - -0.2
    - 0.2
    p: 1
  - __class_fullname__: PixelDropout
    always_apply: false
    drop_value: 0
    dropout_prob: 0.01
    mask_drop_value: null
    p: 1
    per_channel: false
  - __class_fullname__: ISONoise
    always_apply: false
    color_shift:
    - 0.01
    - 0.05
    intensity:
    - 0.1
    - 0.5
    p: 1
  - __class_fullname__: RandomFog
    alpha_coef: 0.08
    always_apply: false
    fog_coef_lower: 0.3
    fog_coef_upper: 1
    p: 1
  - __class_fullname__: RandomShadow
    always_apply: false
    num_shadows_lower: 1
    num_shadows_upper: 2
    p: 1
    shadow_dimension: 5
    shadow_roi:
    - 0
    - 0.5
    - 1
    - 1
  - __class_fullname__: RandomScale
    always_apply: false
    interpolation: 1
    p: 1
    scale_limit:
    - -0.09999999999999998
    - 0.10000000000000009
  - __class_fullname__: ColorJitter
    always_apply: false
    brightness:
    - 0.8
    - 1.2
    contrast:
    - 0.8
    - 1.2
    hue:
    - -0.2
    - 0.2
    p: 1
    saturation:
    - 0.8
    - 1.2
  - __class_fullname__: Perspective
    always_apply: false
    fit_output: false
    interpolation: 1
    keep_size: true
    mask_pad_val: 0
    p: 1
    pad_mode: 0
    pad_val: 0
    scale:
    - 0.05
    - 0.1
  - __class_fullname__: Resize
    always_apply: false
    height: 40
    interpolation: 1
    p: 1
    width: 50
  - __class_fullname__: RandomCrop
    always_apply: false
    height: 40
    p: 1
    width: 50
  - __class_fullname__: CenterCrop
    always_apply: false
    height: 40
    p: 1
    width: 50
  - __class_fullname__: CropNonEmptyMaskIfExists
    always_apply: false
    height: 40
    ignore_channels: null
    ignore_values: null
    p: 1
    width: 50
  - __class_fullname__: LongestMaxSize
    always_apply: false
    interpolation: 1
    max_size: 40
    p: 1
  - __class_fullname__: SmallestMaxSize
    always_apply: false
    interpolation: 1
    max_size: 40
    p: 1
  - __class_fullname__: RandomSizedBBoxSafeCrop
    always_apply: false
    erosion_rate: 0.0
    height: 40
    interpolation: 1
    p: 1
    width: 50
  - __class_fullname__: BBoxSafeRandomCrop
    always_apply: false
    erosion_rate: 0.0
    p: 1
  - __class_fullname__: ToRGB
    always_apply: true
    p: 1
  - __class_fullname__: RandomResizedCrop
    always_apply: false
    height: 40
    interpolation: 1
    p: 1
    ratio:
    - 0.75
    - 1.3333333333333333
    scale:
    - 0.08
    - 1.0
    width: 50
  - __class_fullname__: RandomSizedCrop
    always_apply: false
    height: 40
    interpolation: 1
    min_max_height:
    - 30
    - 50
    p: 1
    w2h_ratio: 1.0
    width: 50
  - __class_fullname__: Crop
    always_apply: false
    p: 1
    x_max: 50
    x_min: 5
    y_max: 40
    y_min: 6
  - __class_fullname__: PadIfNeeded
    always_apply: false
    border_mode: 4
    mask_value: null
    min_height: null
    min_width: null
    p: 1
    pad_height_divisor: 32
    pad_width_divisor: 32
    value: null
  - __class_fullname__: CropAndPad
    always_apply: false
    interpolation: 1
    keep_size: true
    p: 1
    pad_cval: 200
    pad_cval_mask: 0
    pad_mode: 0
    percent: null
    px: 6
    sample_independently: true
  - __class_fullname__: Affine
    always_apply: false
    cval: &id002
    - 200
    - 200
    - 200
    cval_mask: 0
    fit_output: false
    interpolation: 1
    keep_ratio: false
    mask_interpolation: 0
    mode: 0
    p: 1
    rotate:
    - 20
    - 25
    rotate_method: largest_box
    scale:
      x: &id001
      - 0.7
      - 0.8
      y: *id001
    shear:
      x:
      - 0.0
      - 0.0
      y:
      - 0.0
      - 0.0
    translate_percent: null
    translate_px:
      x:
      - 0
      - 0
      y:
      - 0
      - 0
  - __class_fullname__: ElasticTransform
    alpha: 120
    alpha_affine: 3.6
    always_apply: false
    approximate: false
    border_mode: 4
    interpolation: 1
    mask_value: null
    p: 1
    same_dxdy: false
    sigma: 6
    value: null
  - __class_fullname__: OpticalDistortion
    always_apply: false
    border_mode: 4
    distort_limit:
    - 0.6
    - 0.8
    interpolation: 1
    mask_value: null
    p: 1
    shift_limit:
    - -0.05
    - 0.05
    value: null
  - __class_fullname__: Solarize
    always_apply: false
    p: 1
    threshold:
    - 90
    - 90
  - __class_fullname__: GaussNoise
    always_apply: false
    mean: 0
    p: 1
    per_channel: true
    var_limit:
    - 10.0
    - 50.0
  - __class_fullname__: MultiplicativeNoise
    always_apply: false
    elementwise: true
    multiplier:
    - 0.9
    - 1.1
    p: 1
    per_channel: false
  - __class_fullname__: ImageCompression
    always_apply: false
    compression_type: 0
    p: 1
    quality_lower: 20
    quality_upper: 30
  - __class_fullname__: JpegCompression
    always_apply: false
    p: 1
    quality_lower: 20
    quality_upper: 30
  - __class_fullname__: Downscale
    always_apply: false
    interpolation:
      downscale: 1
      upscale: 1
    p: 1
    scale_max: 0.4
    scale_min: 0.3
  - __class_fullname__: CoarseDropout
    always_apply: false
    fill_value: *id002
    mask_fill_value: null
    max_height: 8
    max_holes: 5
    max_width: 8
    min_height: 8
    min_holes: 3
    min_width: 8
    p: 1
  - __class_fullname__: Cutout
    always_apply: false
    max_h_size: 12
    max_w_size: 16
    num_holes: 3
    p: 1
  - __class_fullname__: GridDropout
    always_apply: false
    fill_value: *id002
    holes_number_x: null
    holes_number_y: null
    mask_fill_value: null
    p: 1
    random_offset: false
    ratio: 0.5
    shift_x: 0
    shift_y: 0
    unit_size_max: 20
    unit_size_min: 10
  - __class_fullname__: ChannelDropout
    always_apply: false
    channel_drop_range:
    - 1
    - 1
    fill_value: 200
    p: 1
  - __class_fullname__: OneOf
    p: 0.9
    transforms:
    - __class_fullname__: InvertImg
      always_apply: false
      p: 0.2
    - __class_fullname__: NoOp
      always_apply: false
      p: 0.8
  - __class_fullname__: SomeOf
    n: 1
    p: 1
    replace: true
    transforms:
    - __class_fullname__: InvertImg
      always_apply: false
      p: 0.2
    - __class_fullname__: HorizontalFlip
      always_apply: false
      p: 0.2
  - __class_fullname__: OneOrOther
    p: 0.8
    transforms:
    - __class_fullname__: InvertImg
      always_apply: false
      p: 0.2
    - __class_fullname__: NoOp
      always_apply: false
      p: 0.8
  - __class_fullname__: Sequential
    p: 0.2
    transforms:
    - __class_fullname__: InvertImg
      always_apply: false
      p: 1
