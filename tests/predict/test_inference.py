import numpy as np
import pytest
import torch
from torch import nn

import augwise as aw
from augwise.models import Model, load_model
from augwise.predict import tiles
from augwise.predict.views import averaged, views_learned
from augwise.predict.whole import likeliest, probabilities


@pytest.mark.parametrize("shape", [(32, 32), (33, 100), (101, 57), (10, 7), (1, 1), (20, 90)])
def test_a_per_pixel_model_gives_in_tiles_what_it_gives_on_the_whole_scene(rasters, monkeypatch, shape):
    monkeypatch.setattr(tiles, "_VALUES_IN_A_READ", 60 * 57 * 5)
    model = Model(load_model(rasters / "run").card, [nn.Conv2d(5, 2, 1)])
    scene = np.random.default_rng(0).integers(0, 6000, (*shape, 5), dtype=np.int16)
    whole = torch.from_numpy((scene - model.card.mean) / model.card.std).float().permute(2, 0, 1)[None]
    np.testing.assert_allclose(probabilities(model, scene, "all"), model(whole)[0].detach(), atol=1e-5)


def test_tiles_that_disagree_fade_into_each_other(rasters):
    class MeanOfTile(nn.Conv2d):
        def forward(self, images):
            return images.mean(dim=(1, 2, 3), keepdim=True).expand(-1, 1, 32, 32)

    model = Model(load_model(rasters / "run").card, [MeanOfTile(1, 1, 1)])
    ramp = model.card.mean + np.linspace(-2, 2, 56)[None, :, None].repeat(32, 0) * model.card.std
    row = probabilities(model, ramp.astype(np.int16), "none")[1, 16]
    assert 0 < np.diff(row).max() < (row[-1] - row[0]) / 3


def test_a_tall_scene_is_read_in_parts(rasters, monkeypatch):
    monkeypatch.setattr(tiles, "_VALUES_IN_A_READ", 80 * 40 * 5)
    heights = []

    def read(top, bottom):
        heights.append(bottom - top)
        return np.ones((bottom - top, 40, 5), np.int16)

    strips = list(tiles.strips(load_model(rasters / "run"), read, (500, 40), "none"))
    assert max(heights) == 80
    assert [strip.top for strip in strips] == [0, *np.cumsum([len(strip.image) for strip in strips])[:-1]]
    assert sum(len(strip.image) for strip in strips) == 500


@pytest.mark.parametrize(
    ("views", "move"),
    [("mirror", lambda x: x.flip(-1)), ("flips", lambda x: x.flip(-2)), ("all", lambda x: x.rot90(1, (-2, -1)))],
)
def test_an_average_over_views_follows_the_image_when_it_is_flipped_or_turned(photos, views, move):
    model, image = load_model(photos / "run"), torch.randn(3, 32, 32)

    def mismatch(views):
        plain, moved = torch.from_numpy(averaged(model, [image, move(image)], views))
        return (move(plain) - moved).abs().max()

    assert mismatch(views) < 1e-5 < mismatch("none")


def test_only_views_seen_in_training_are_averaged():
    mirror, upturn, turn = aw.HorizontalFlip(), aw.VerticalFlip(), aw.RandomRotate90()
    recipes = [[], [aw.HorizontalFlip(p=0)], [mirror], [mirror, upturn], [mirror, turn]]
    assert [views_learned(aw.Compose(ops)) for ops in recipes] == ["none", "none", "mirror", "flips", "all"]
    assert views_learned(aw.Compose([mirror], mirror_classes=[(1, 2)])) == "none"


def test_probabilities_are_enlarged_before_they_are_thresholded():
    foreground = np.float32([[0.0, 0.6]])
    assert likeliest(np.stack([1 - foreground, foreground]), (1, 12))[0].tolist() == [0] * 8 + [1] * 4
