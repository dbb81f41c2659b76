"""One SAM for each annotator, and their vote."""

import copy
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import try_to_load_from_cache
from torch import Tensor, nn

from augwise.errors import InputError
from augwise.models.devices import find_device
from augwise.refine.prompts import Frame, regions
from augwise.refine.settings import RefineSettings

_IMAGES_ON_A_CPU = 32


def resolve(settings: RefineSettings) -> RefineSettings:
    """Fills in the defaults that depend on the machine or on the name."""
    device = find_device(settings.device)
    on_cpu = device.type == "cpu"
    chosen = {
        "sam": str(Path(settings.sam).resolve()) if Path(settings.sam).is_dir() else settings.sam,
        "style": settings.style or ("medsam" if "medsam" in settings.sam.lower() else "sam"),
        "tune": settings.tune or ("decoder" if on_cpu else "all"),
        "limit": settings.limit or (_IMAGES_ON_A_CPU if on_cpu else None),
        "device": str(device),
    }
    return settings.model_copy(update=chosen)


class Refiner(nn.Module):
    """The members share whatever is not tuned, so with tuned decoders an image is encoded only once."""

    def __init__(self, settings: RefineSettings, annotators: Sequence[str], *, download: bool = True) -> None:
        super().__init__()
        sam = _load_sam(settings.sam if download else _on_disk(settings.sam))
        self.settings, self.annotators = settings, tuple(annotators)
        self.frame = Frame(sam.config.vision_config.image_size, settings.style or "sam")
        self.shares_encoder = settings.tune == "decoder"
        shared = [sam.prompt_encoder, sam.shared_image_embedding, *([sam.vision_encoder] * self.shares_encoder)]
        for part in shared:
            part.requires_grad_(False)
        others = [copy.deepcopy(sam, {id(part): part for part in shared}) for _ in annotators[1:]]
        self.members = nn.ModuleList([sam, *others])
        self.device = find_device(settings.device)
        self.to(self.device).eval()

    def tuned(self) -> dict[str, Tensor]:
        return {name: each for name, each in self.named_parameters() if each.requires_grad}

    def encode(self, member: nn.Module, image: np.ndarray) -> Tensor:
        return member.get_submodule("vision_encoder")(self.frame.pixels(image).to(self.device))[0]

    def decode(self, member: nn.Module, embedding: Tensor, boxes: np.ndarray) -> Tensor:
        """A small map of logits for each box, which is given in the frame."""
        prompts = torch.tensor(boxes[None], dtype=torch.float32, device=self.device)
        return member(image_embeddings=embedding, input_boxes=prompts, multimask_output=False).pred_masks[0, :, 0]

    @torch.no_grad()
    def refine(self, image: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """Each region of a 0/1 mask prompts every member with its box. Ties in the vote go to the foreground.

        An empty mask stays empty, and specks beyond the largest regions stay as they are.
        """
        ids, largest, boxes = regions(mask)
        if not len(largest):
            return mask
        votes, embedding = np.zeros(mask.shape, np.uint8), None
        for member in self.members:
            if embedding is None or not self.shares_encoder:
                embedding = self.encode(member, image)
            logits = self.decode(member, embedding, self.frame.boxes(boxes, mask.shape)).amax(dim=0)
            votes += self.frame.undo(logits.cpu().numpy(), mask.shape) > 0
        specks = (ids > 0) & ~np.isin(ids, largest)
        return ((votes >= len(self.members) / 2) | specks).astype(np.uint8)


def _on_disk(name: str) -> str:
    """The folder of a SAM that is already here. Given a hub name, even `local_files_only` may contact the hub."""
    if Path(name).is_absolute() and Path(name).is_dir():
        return name
    with suppress(ValueError):  # no hub name
        if isinstance(config := try_to_load_from_cache(name, "config.json"), str):
            return str(Path(config).parent)
    raise InputError(
        f"The run's refinement needs {name}, which is not on this machine. Pass --refine to download it, or "
        "--no-refine to do without."
    )


def _load_sam(name: str) -> Any:
    from transformers import SamModel
    from transformers.utils import logging

    logging.disable_progress_bar()
    try:
        # A config may name an attention kernel, which transformers would fetch and run.
        loaded: Any = SamModel.from_pretrained(name, output_loading_info=True, attn_implementation="sdpa")
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"--sam {name} could not be loaded ({type(error).__name__}). Check the name and the connection to "
            "huggingface.co, or give a folder that holds its config.json and weights."
        ) from error
    sam, report = loaded
    if report["missing_keys"]:
        raise InputError(f"--sam {name} lacks some of SAM's weights. Use one such as facebook/sam-vit-base.")
    return sam
