"""A study that drives your own Lightning training loop.

pip install lightning
python examples/lightning_study.py FOLDER_OF_CLASS_FOLDERS OUT
"""

import sys

import lightning
import timm
import torch
from torch.utils.data import DataLoader

import augwise as aw
from augwise.commands import study
from augwise.study.options import StudyOptions

SIZE, STEPS = 96, 100


class Images(torch.utils.data.Dataset):
    def __init__(self, dataset, indices, ops, seed=None):
        self.dataset, self.indices = dataset, indices
        self.pipeline = aw.Compose([*ops, aw.Normalize(), aw.ToTensorV2()], seed=seed)

    def __len__(self):
        return len(self.indices)

    def __getitem__(self, place):
        index = self.indices[place]
        return self.pipeline(image=self.dataset.read_image(index))["image"], self.dataset.samples[index].label


class Classifier(lightning.LightningModule):
    def __init__(self, classes):
        super().__init__()
        self.network = timm.create_model("resnet18", pretrained=True, num_classes=classes)

    def training_step(self, batch):
        images, labels = batch
        return torch.nn.functional.cross_entropy(self.network(images), labels)

    def predict_step(self, batch):
        images, labels = batch
        return self.network(images).argmax(dim=1) == labels

    def configure_optimizers(self):
        return torch.optim.AdamW(self.parameters(), lr=3e-4)


def train(pipeline, split, seed):
    """Returns 1 or 0 for each of `split.val + split.test`, so the study compares accuracy."""
    lightning.seed_everything(seed, verbose=False)
    augmented = Images(split.dataset, split.train, [aw.recipes.in_frame(pipeline, size=(SIZE, SIZE))], pipeline.seed)
    held_out = Images(split.dataset, split.val + split.test, [aw.Resize(SIZE, SIZE)])
    model = Classifier(len(split.dataset.classes))
    trainer = lightning.Trainer(max_steps=STEPS, devices=1, barebones=True)
    trainer.fit(model, DataLoader(augmented, batch_size=16, shuffle=True, drop_last=True))
    return torch.cat(trainer.predict(model, DataLoader(held_out, batch_size=64))).numpy()


if __name__ == "__main__":
    data, out = sys.argv[1:]
    print(study(data, out, StudyOptions(recipes=("flips", "trivialaugment"), seeds=5), train=train).verdict)
