# ../faces.yaml for a CPU: one attribute and two training sizes, in about 15 minutes of one core.
# The results are in docs/published-studies.md.
#
#   augwise study examples/small/faces.yaml --data PATH/TO/faces -o out
format: 1
data: faces
label: smile
recipes: [face-affine-simple, face-affine, face-cut, face-mix, face-rand]
seeds: 3
model: mobilenetv3_small_100.lamb_in1k
size: 112
steps: 300
batch_size: 16
optimizer: adam
lr: 0.0002
head_lr: 5
weight_decay: 0
metric: accuracy
checks: 2
cross:
  transfer: [frozen, full]
  train_size: [140, 1400]
