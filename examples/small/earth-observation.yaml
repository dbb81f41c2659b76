# ../earth-observation.yaml for six minutes on a CPU, on a folder of scenes and their masks.
# The results are in docs/published-studies.md.
#
#   augwise study examples/small/earth-observation.yaml --data PATH/TO/burn-scars -o out
format: 1
data: burn-scars
recipes: [eo-basic, eo-advanced, eo-aggressive, eo-extreme]
budget: 6m
model: mobilenetv3_small_100.lamb_in1k
size: 96
batch_size: 8
