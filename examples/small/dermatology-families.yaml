# ../dermatology-families.yaml for five minutes on a CPU, with all twenty operators as a further arm.
# The results are in docs/published-studies.md.
#
#   augwise study examples/small/dermatology-families.yaml --data PATH/TO/lesions -o out
format: 1
data: lesions
recipes: [derm-geometric, derm-photometric, derm-noise, derm-all]
budget: 5m
model: mobilenetv3_small_100.lamb_in1k
size: 64
batch_size: 8
loss: dice
cross:
  train_size: [50]
