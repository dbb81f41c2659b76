# The 72 models of Hrga and Ivašić-Kos (ICPRAM 2022), on CelebA:
# 6 recipes x 2 attributes x 2 kinds of transfer x 3 nested training sizes.
#
#   augwise study examples/faces.yaml --data PATH/TO/celeba -o out
#
# One seed, as in the paper, gives its table but no intervals. Add --seeds 5 for a verdict.
format: 1
data: celeba
recipes: [face-affine-simple, face-affine, face-cut, face-mix, face-rand]
seeds: 1
cross:
  label: [Mouth_Slightly_Open, Attractive]
  preset: [face-frozen, face-full]
  train_size: [1000, 10000, 50000]
