# The five augmentation levels of the SemanticSeg4EO documentation, on Patch/{train,validation,test}/{images,labels}.
#
#   augwise study examples/earth-observation.yaml --data PATH/TO/Patch -o out
#
# That page defines the levels and reports no experiment, so the model and the length are our choice.
format: 1
data: Patch
recipes: [eo-basic, eo-advanced, eo-aggressive, eo-extreme]
seeds: 5
model: unet-resnet34
size: 224
epochs: 100
