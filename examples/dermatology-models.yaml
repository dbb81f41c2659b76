# All twenty operators, on five TransUNets.
# After Anastasia at MEDIQA-MAGIC 2025 (CLEF 2025 Working Notes). It needs a GPU.
#
#   augwise study examples/dermatology-models.yaml --data PATH/TO/MEDIQA-MAGIC -o out
format: 1
data: mediqa-magic
preset: dermatology
recipes: [derm-all]
seeds: 5
cross:
  model: [transunet-r50-b16, transunet-b16, transunet-b32, transunet-l16, transunet-l32]
