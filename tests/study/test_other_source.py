import shutil

import pytest
from PIL import Image

from augwise.data import make_splits, open_dataset
from augwise.errors import InputError
from augwise.study.other_source import open_other_source


def test_copies_of_what_the_study_learns_or_chooses_on_are_left_out(spots, tmp_path, caplog):
    dataset, other = open_dataset(spots(40)), shutil.copytree(spots(8, seed=1), tmp_path / "other")
    splits = make_splits(dataset)
    for part, indices in splits.replicate(0):
        sample = dataset.samples[indices[0]]
        for folder, file in (("images", sample.files[0]), ("masks", sample.masks[0].path)):
            Image.open(file).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(other / folder / f"from{part}.png")
    kept = [sample.files[0].stem for sample in open_other_source(other, dataset, splits).samples]
    assert len(kept) == 9 and "fromtest" in kept
    assert "fromtrain" in caplog.text and "fromval" in caplog.text


def test_the_data_itself_is_no_other_source(spots):
    dataset = open_dataset(spots(8))
    with pytest.raises(InputError, match="already trains or validates on its images"):
        open_other_source(spots(8), dataset, make_splits(dataset))
