# Which family of augmentation helps skin lesion segmentation?
# After Anastasia at MEDIQA-MAGIC 2025 (CLEF 2025 Working Notes). It needs a GPU.
#
#   augwise study examples/dermatology-families.yaml --data PATH/TO/MEDIQA-MAGIC -o out
#
# The paper trained each family for a different time, and once. Here all get the 168 passes of its
# all-operator run, with its early stopping, and there is an arm with no augmentation.
format: 1
data: mediqa-magic
preset: dermatology
recipes: [derm-geometric, derm-photometric, derm-noise]
seeds: 5
