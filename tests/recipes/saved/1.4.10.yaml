__version__: 1.4.10
transform:
  __class_fullname__: Compose
  additional_targets: {}
  bbox_params:
    check_each_transform: true
    clip: false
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
    p: 1.0
  - __class_fullname__: VerticalFlip
    p: 1.0
  - __class_fullname__: Transpose
    p: 1.0
  - __class_fullname__: Flip
    p: 1.0
  - __class_fullname__: D4
    p: 1.0
  - __class_fullname__: RandomRotate90
    p: 1.0
  - __class_fullname__: NoOp
    p: 1.0
  - __class_fullname__: InvertImg
    p: 1.0
  - __class_fullname__: ToGray
    p: 1.0
  - __class_fullname__: ToSepia
    p: 1.0
  - __class_fullname__: ChannelShuffle
    p: 1.0
  - __class_fullname__: Equalize
    by_channels: true
    mask: null
    mask_params: []
    mode: cv
    p: 1.0
  - __class_fullname__: CLAHE
    clip_limit:
    - 1
    - 4.0
    p: 1.0
    tile_grid_size:
    - 8
    - 8
  - __class_fullname__: RandomBrightnessContrast
    brightness_by_max: true
    brightness_limit:
    - -0.2
    - 0.2
    contrast_limit:
    - -0.2
    - 0.2
    p: 1.0
  - __class_fullname__: RandomGamma
    gamma_limit:
    - 80
    - 120
    p: 1.0
  - __class_fullname__: HueSaturationValue
    hue_shift_limit:
    - -20
    - 20
    p: 1.0
    sat_shift_limit:
    - -30
    - 30
    val_shift_limit:
    - -20
    - 20
  - __class_fullname__: RGBShift
    b_shift_limit:
    - -20
    - 20
    g_shift_limit:
    - -20
    - 20
    p: 1.0
    r_shift_limit:
    - -20
    - 20
  - __class_fullname__: Sharpen
    alpha:
    - 0.2
    - 0.5
    lightness:
    - 0.5
    - 1.0
    p: 1.0
  - __class_fullname__: Blur
    blur_limit:
    - 3
    - 7
    p: 1.0
  - __class_fullname__: MedianBlur
    blur_limit:
    - 3
    - 7
    p: 1.0
  - __class_fullname__: MotionBlur
    allow_shifted: true
    blur_limit:
    - 3
    - 7
    p: 1.0
  - __class_fullname__: GaussianBlur
    blur_limit:
    - 3
    - 7
    p: 1.0
    sigma_limit:
    - 0
    - 0
  - __class_fullname__: Normalize
    max_pixel_value: 255.0
    mean:
    - 0.485
    - 0.456
    - 0.406
    normalization: standard
    p: 1.0
    std:
    - 0.229
    - 0.224
    - 0.225
  - __class_fullname__: ToFloat
    max_value: null
    p: 1.0
  - __class_fullname__: Posterize
    num_bits:
    - 4
    - 4
    p: 1.0
  - __class_fullname__: Rotate
    border_mode: 4
    crop_border: false
    interpolation: 1
    limit:
    - -90
    - 90
    mask_value: null
    p: 1.0
    rotate_method: largest_box
    value: null
  - __class_fullname__: SafeRotate
    border_mode: 4
    interpolation: 1
    limit:
    - -90
    - 90
    mask_value: null
    p: 1.0
    value: null
  - __class_fullname__: ShiftScaleRotate
    border_mode: 4
    interpolation: 1
    mask_value: 0.0
    p: 1.0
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
    value: 0.0
  - __class_fullname__: GridDistortion
    border_mode: 4
    distort_limit:
    - -0.3
    - 0.3
    interpolation: 1
    mask_value: null
    normalized: false
    num_steps: 5
    p: 1.0
    value: null
  - __class_fullname__: RandomToneCurve
    p: 1.0
    scale: 0.1
  - __class_fullname__: PixelDropout
    drop_value: 0.0
    dropout_prob: 0.01
    mask_drop_value: null
    p: 1.0
    per_channel: false
  - __class_fullname__: ISONoise
    color_shift:
    - 0.01
    - 0.05
    intensity:
    - 0.1
    - 0.5
    p: 1.0
  - __class_fullname__: RandomFog
    alpha_coef: 0.08
    fog_coef_range:
    - 0.3
    - 1.0
    p: 1.0
  - __class_fullname__: RandomShadow
    num_shadows_limit:
    - 1
    - 2
    p: 1.0
    shadow_dimension: 5
    shadow_roi:
    - 0.0
    - 0.5
    - 1.0
    - 1.0
  - __class_fullname__: RandomScale
    interpolation: 1
    p: 1.0
    scale_limit:
    - -0.09999999999999998
    - 0.10000000000000009
  - __class_fullname__: ColorJitter
    brightness:
    - 0.8
    - 1.0
    contrast:
    - 0.8
    - 1.0
    hue:
    - -0.5
    - 0.5
    p: 1.0
    saturation:
    - 0.8
    - 1.0
  - __class_fullname__: Perspective
    fit_output: false
    interpolation: 1
    keep_size: true
    mask_pad_val: 0.0
    p: 1.0
    pad_mode: 0
    pad_val: 0.0
    scale:
    - 0.05
    - 0.1
  - __class_fullname__: Resize
    height: 40
    interpolation: 1
    p: 1.0
    width: 50
  - __class_fullname__: RandomCrop
    height: 40
    p: 1.0
    width: 50
  - __class_fullname__: CenterCrop
    height: 40
    p: 1.0
    width: 50
  - __class_fullname__: CropNonEmptyMaskIfExists
    height: 40
    ignore_channels: null
    ignore_values: null
    p: 1.0
    width: 50
  - __class_fullname__: LongestMaxSize
    interpolation: 1
    max_size:
    - 40
    p: 1.0
  - __class_fullname__: SmallestMaxSize
    interpolation: 1
    max_size:
    - 40
    p: 1.0
  - __class_fullname__: RandomSizedBBoxSafeCrop
    erosion_rate: 0.0
    height: 40
    interpolation: 1
    p: 1.0
    width: 50
  - __class_fullname__: BBoxSafeRandomCrop
    erosion_rate: 0.0
    p: 1.0
  - __class_fullname__: ToRGB
    p: 1.0
  - __class_fullname__: RandomResizedCrop
    interpolation: 1
    p: 1.0
    ratio:
    - 0.75
    - 1.3333333333333333
    scale:
    - 0.08
    - 1.0
    size:
    - 40
    - 50
  - __class_fullname__: RandomSizedCrop
    interpolation: 1
    min_max_height:
    - 30
    - 50
    p: 1.0
    size:
    - 40
    - 50
    w2h_ratio: 1.0
  - __class_fullname__: Crop
    p: 1.0
    x_max: 50
    x_min: 5
    y_max: 40
    y_min: 6
  - __class_fullname__: PadIfNeeded
    border_mode: 4
    mask_value: null
    min_height: null
    min_width: null
    p: 1.0
    pad_height_divisor: 32
    pad_width_divisor: 32
    position: center
    value: null
  - __class_fullname__: CropAndPad
    interpolation: 1
    keep_size: true
    p: 1.0
    pad_cval: 200
    pad_cval_mask: 0
    pad_mode: 0
    percent: null
    px: 6
    sample_independently: true
  - __class_fullname__: Affine
    cval:
    - 200.0
    - 200.0
    - 200.0
    cval_mask: 0.0
    fit_output: false
    interpolation: 1
    keep_ratio: false
    mask_interpolation: 0
    mode: 0
    p: 1.0
    rotate:
    - 20.0
    - 25.0
    rotate_method: largest_box
    scale:
      x:
      - 0.7
      - 0.8
      y:
      - 0.7
      - 0.8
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
    alpha: 120.0
    alpha_affine: 3.6
    approximate: false
    border_mode: 4
    interpolation: 1
    mask_value: null
    p: 1.0
    same_dxdy: false
    sigma: 6.0
    value: null
  - __class_fullname__: OpticalDistortion
    border_mode: 4
    distort_limit:
    - 0.6
    - 0.8
    interpolation: 1
    mask_value: null
    p: 1.0
    shift_limit:
    - -0.05
    - 0.05
    value: null
  - __class_fullname__: Solarize
    p: 1.0
    threshold:
    - 1
    - 90
  - __class_fullname__: GaussNoise
    mean: 0.0
    noise_scale_factor: 1.0
    p: 1.0
    per_channel: true
    var_limit:
    - 10.0
    - 50.0
  - __class_fullname__: MultiplicativeNoise
    elementwise: true
    multiplier:
    - 0.9
    - 1.1
    p: 1.0
  - __class_fullname__: ImageCompression
    compression_type: 0
    p: 1.0
    quality_range:
    - 20
    - 30
  - __class_fullname__: Downscale
    interpolation_pair:
      downscale: 1
      upscale: 1
    p: 1.0
    scale_range:
    - 0.3
    - 0.4
  - __class_fullname__: CoarseDropout
    fill_value:
    - 200.0
    - 200.0
    - 200.0
    hole_height_range:
    - 8
    - 8
    hole_width_range:
    - 8
    - 8
    mask_fill_value: null
    num_holes_range:
    - 3
    - 5
    p: 1.0
  - __class_fullname__: GridDropout
    fill_value:
    - 200.0
    - 200.0
    - 200.0
    holes_number_x: null
    holes_number_y: null
    mask_fill_value: null
    p: 1.0
    random_offset: false
    ratio: 0.5
    shift_x: 0
    shift_y: 0
    unit_size_max: 20
    unit_size_min: 10
  - __class_fullname__: ChannelDropout
    channel_drop_range:
    - 1
    - 1
    fill_value: 200.0
    p: 1.0
  - __class_fullname__: OneOf
    p: 0.9
    transforms:
    - __class_fullname__: InvertImg
      p: 0.2
    - __class_fullname__: NoOp
      p: 0.8
  - __class_fullname__: SomeOf
    n: 1
    p: 1
    replace: true
    transforms:
    - __class_fullname__: InvertImg
      p: 0.2
    - __class_fullname__: HorizontalFlip
      p: 0.2
  - __class_fullname__: OneOrOther
    p: 0.8
    transforms:
    - __class_fullname__: InvertImg
      p: 0.2
    - __class_fullname__: NoOp
      p: 0.8
  - __class_fullname__: Sequential
    p: 0.2
    transforms:
    - __class_fullname__: InvertImg
      p: 1.0
