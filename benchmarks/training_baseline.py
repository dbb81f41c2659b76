"""The plain script that `augwise train` has to beat. It uses no part of augwise.

A timm encoder (in a U-Net, for masks), Albumentations, AdamW on one cycle, 128 px. It gets the same fast arithmetic as
augwise, channels last and bfloat16 where that is faster, and its cycle is fitted to the CPU time allowed.

    python benchmarks/training_baseline.py DATA IMAGES OUT --encoder resnet18 --seconds 300

DATA/train holds images/ and masks/, or a folder for each class. Predictions for IMAGES are written to OUT.
"""

import argparse
import csv
import os
import time
from pathlib import Path

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"

import albumentations as A
import numpy as np
import rasterio
import segmentation_models_pytorch as smp
import timm
import torch
from PIL import Image
from torch.nn import functional as F

SIZE, BATCH, CYCLE = 128, 16, 100_000


def read(path, mode):
    if path.suffix != ".tif":
        return np.asarray(Image.open(path).convert(mode))
    with rasterio.open(path) as raster:
        return raster.read().transpose(1, 2, 0).astype(np.float32)


def read_mask(path):
    mask = read(path, "L").squeeze()
    return (mask > mask.max() / 2).astype(np.uint8)


def augmentation(segmenting, raster):
    turns = [A.VerticalFlip(), A.RandomRotate90(p=0.75)] if segmenting else []
    if raster:
        return A.Compose([A.RandomCrop(SIZE, SIZE, pad_if_needed=True), A.HorizontalFlip(), *turns])
    affine = A.Affine(scale=(0.85, 1.15), translate_percent=(-0.06, 0.06), rotate=(-15, 15), p=0.7)
    return A.Compose([A.Resize(SIZE, SIZE), A.HorizontalFlip(), *turns, affine, A.RandomBrightnessContrast()])


def train(model, images, targets, augment, to_batch, seconds):
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=1e-2, fused=True)
    cycle = torch.optim.lr_scheduler.OneCycleLR(optimizer, 1e-3, total_steps=CYCLE, pct_start=0.1)
    depthwise = any(getattr(layer, "groups", 1) > 1 for layer in model.modules())
    dice, begun, order, steps = smp.losses.DiceLoss("binary"), time.process_time(), [], 0
    while (done := (time.process_time() - begun) / (seconds - begun)) < 1:
        while len(order) < BATCH:
            order += torch.randperm(len(images)).tolist()
        picked, order = order[:BATCH], order[BATCH:]
        segmenting = isinstance(targets[0], np.ndarray)
        drawn = [augment(image=images[i], **({"mask": targets[i]} if segmenting else {})) for i in picked]
        with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported() and not depthwise):
            logits = model(to_batch([each["image"] for each in drawn])).float()
        if segmenting:
            masks = torch.from_numpy(np.stack([each["mask"] for each in drawn]))[:, None].float()
            loss = F.binary_cross_entropy_with_logits(logits, masks) + dice(logits.contiguous(), masks)
        else:
            loss = F.cross_entropy(logits, torch.tensor([targets[i] for i in picked]))
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        cycle.last_epoch = int(done * (CYCLE - 2))
        cycle.step()
        steps += 1
    return steps


@torch.no_grad()
def predict(model, files, to_batch, classes, out):
    model.eval()
    out.mkdir(parents=True, exist_ok=True)
    rows = []
    for path in files:
        image = read(path, "RGB")
        height, width = image.shape[:2]
        if path.suffix == ".tif":
            padded = np.pad(image, [(0, -height % 32), (0, -width % 32), (0, 0)], mode="reflect")
            mask = model(to_batch([padded]))[0, 0, :height, :width] > 0
            with rasterio.open(path) as source:
                profile = source.profile | {"count": 1, "dtype": "uint8", "nodata": None}
            with rasterio.open(out / path.name, "w", **profile) as raster:
                raster.write(mask.numpy().astype(np.uint8), 1)
            continue
        logits = model(to_batch([A.Resize(SIZE, SIZE)(image=image)["image"]]))
        if classes:
            rows.append((path.name, classes[int(logits.argmax())]))
        else:
            mask = F.interpolate(logits.sigmoid(), (height, width), mode="bilinear")[0, 0] > 0.5
            Image.fromarray(mask.numpy().astype(np.uint8)).save(out / f"{path.stem}.png")
    if rows:
        with (out / "predictions.csv").open("w", newline="") as table:
            csv.writer(table).writerows([("file", "label"), *rows])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("data", "images", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--encoder", required=True)
    parser.add_argument("--seconds", type=float, required=True, help="of CPU time, up to the start of prediction")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    torch.manual_seed(given.seed)

    folder = given.data / "train"
    if (folder / "masks").is_dir():
        classes, files = None, sorted((folder / "images").iterdir())
        targets = [read_mask(path) for path in sorted((folder / "masks").iterdir())]
    else:
        classes, files = sorted(each.name for each in folder.iterdir()), sorted(folder.glob("*/*"))
        targets = [classes.index(path.parent.name) for path in files]
    images, raster = [read(path, "RGB") for path in files], files[0].suffix == ".tif"
    mean, std = 255 * np.float32([timm.data.IMAGENET_DEFAULT_MEAN, timm.data.IMAGENET_DEFAULT_STD])
    if raster:
        pixels = np.concatenate([image.reshape(-1, image.shape[2]) for image in images])
        mean, std = np.float32([np.nanmean(pixels, 0, np.float64), np.nanstd(pixels, 0, np.float64)])

    def to_batch(chosen):
        return torch.from_numpy(np.nan_to_num((np.stack(chosen) - mean) / std)).permute(0, 3, 1, 2)

    if classes:
        model = timm.create_model(given.encoder, pretrained=True, num_classes=len(classes))
    else:
        model = smp.Unet(f"tu-{given.encoder}", encoder_weights=True, in_channels=len(mean))
    augment = augmentation(not classes, raster)
    augment.set_random_seed(given.seed)
    steps = train(model.to(memory_format=torch.channels_last), images, targets, augment, to_batch, given.seconds)
    print(f"The baseline took {steps} steps of {BATCH}.")
    predict(model, sorted(given.images.iterdir()), to_batch, classes, given.out)


if __name__ == "__main__":
    main()
