# ../dermatology-models.yaml for a CPU: TransUNets on two smaller vision transformers.
# The results are in docs/published-studies.md.
#
#   augwise study examples/small/dermatology-models.yaml --data PATH/TO/lesions -o out
format: 1
data: lesions
recipes: [derm-all]
seeds: 4
size: 64
steps: 150
batch_size: 8
loss: dice
lr: 0.0003
checks: 2
cross:
  train_size: [50]
  model:
    - transunet-vit_tiny_patch16_224.augreg_in21k_ft_in1k
    - transunet-vit_small_patch16_224.augreg_in21k_ft_in1k
