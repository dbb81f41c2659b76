"""The training set-ups of published studies."""

from dataclasses import dataclass

from augwise.train.settings import Preset, TrainSettings

# The dermatology authors stored a copy of each image per operator, and their epoch covered all of them.
# For each of their recipes: those epochs, and the copies.
_STORED_EPOCHS = {"derm-all": (8, 21), "derm-geometric": (10, 18), "derm-photometric": (20, 6), "derm-noise": (20, 6)}


@dataclass(frozen=True)
class Published:
    task: str
    recipe: str
    settings: TrainSettings


def published(preset: Preset, recipe: str | None = None) -> Published:
    """The dermatology paper trained each recipe for another time. Any recipe but its own gets that of `derm-all`."""
    if preset == "dermatology":
        return Published("segmentation", "derm-all", _dermatology(*_STORED_EPOCHS.get(recipe or "", (8, 21))))
    return Published("classification", "face-affine-simple", _faces(frozen=preset == "face-frozen"))


def _dermatology(epochs: int, copies: int) -> TrainSettings:
    """Anastasia at MEDIQA-MAGIC 2025 (CLEF 2025 Working Notes)."""
    return TrainSettings(
        model="transunet-r50-b16",
        transfer="full",
        size=224,
        crop=False,
        normalize="imagenet",
        epochs=epochs * copies,
        checks=epochs,
        patience=10 * copies,
        batch_size=8,
        loss="dice",
        optimizer="adamw",
        lr=1e-5,
        head_lr=1,
        weight_decay=1e-2,
        schedule="plateau",
        keep="best-loss",
        precision="mixed",
    )


def _faces(*, frozen: bool) -> TrainSettings:
    """Hrga and Ivašić-Kos, ICPRAM 2022. The paper gives no batch size, so 32 is our choice."""
    return TrainSettings(
        model="mobilenetv3_small_100.lamb_in1k",
        transfer="frozen" if frozen else "full",
        size=224,
        epochs=20,
        batch_size=32,
        loss="ce",
        optimizer="adam",
        lr=5e-4 if frozen else 2e-5,
        head_lr=1,
        weight_decay=0,
        schedule="constant",
        keep="best-score",
        metric="accuracy",
        precision="32",
    )
