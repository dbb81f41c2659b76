"""What people mean by the names of their files and folders."""

import re
import unicodedata
from functools import lru_cache
from itertools import takewhile
from typing import Literal

Part = Literal["train", "val", "test"]

PARTS: dict[str, Part] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev", "eval"), "val"),
    **dict.fromkeys(("test", "testing", "evaluation", "holdout", "heldout"), "test"),
}
_MASK = (
    "masks?|labels?|lbls?|gts?|groundtruths?|truths?|annotations?|anns?|annot|segs?|segmentations?|targets?|trimaps?"
    "|manual"
)
_IMAGE = "images?|imgs?|photos?|pictures?|inputs?|scenes?|jpegimages|sat|originals?|raw"
_SUBJECT = "patient|subject|case|lesion|person|identity|participant|encounter|enc|scene|video"

_MASK_WORD = re.compile(_MASK)
_IMAGE_WORD = re.compile(_IMAGE)
_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![a-z])|\d+")
_GLUED = re.compile(rf"(?<![a-z])(train|val|valid|test)({_MASK}|images?|imgs?|set|data)(?![a-z])", re.I)
_NNUNET = {
    role + short: f"{role}_{part}" for role in ("images", "labels") for short, part in (("Tr", "train"), ("Ts", "test"))
}
_CONTAINERS = {"data", "set", "dataset", "split", "dir", "folder", "files", "samples", "list", "x", "y"}
_MASK_AFFIX = re.compile(rf"(?:^|[\W_])(?:ground[\W_]truth|{_MASK})(?![^\W\d_])")
_ANNOTATOR = re.compile(
    r"(?:^|[\W_])(ann[_-]?\d+|(?:annotator|rater|expert|observer|reader|grader)(?:[ _-]?\d+|[ _-][^\W_]+))(?![^\W_])"
)
_BAND = re.compile(r"(?:^|[_.-])(B\d{1,2}|B8A|band[_-]?\d{1,3}|red|green|blue|nir|swir\d*|VV|VH)(_\d0m)?$", re.I)
_SUBJECT_ID = re.compile(rf"(?<![a-z])(?:{_SUBJECT})[ _-]?\d+")
_SUBJECT_COLUMN = re.compile(rf"(?:{_SUBJECT}|group|pat|subj)[ _.-]?(id|uid|no\.?|nr\.?|num|number|code|#)?")
_PERSON_COLUMN = re.compile(r"(?:patient|subject|identity|participant)(?:[ _.-]?name)?|pid|mrn")


def folded(name: str) -> str:
    """The form in which names are compared. macOS stores an accent apart from its letter, and Windows ignores case."""
    return name.strip().lower() if name.isascii() else unicodedata.normalize("NFC", name.strip()).casefold()


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """'SegmentationClass_02' gives segmentation, class and 02."""
    name = _GLUED.sub(r"\1_\2", _NNUNET.get(name, name))
    return tuple(word.casefold() for word in _WORD.findall(unicodedata.normalize("NFC", name)))


def says_mask(name: str) -> bool:
    return any(map(_MASK_WORD.fullmatch, words(name)))


def says_image(name: str) -> bool:
    return any(map(_IMAGE_WORD.fullmatch, words(name)))


def plain_words(name: str) -> tuple[str, ...]:
    """The words that tell one sample from another: none for its role or split, and numbers without their padding."""
    kept = (w for w in words(name) if w not in PARTS and not (_MASK_WORD.fullmatch(w) or _IMAGE_WORD.fullmatch(w)))
    return tuple(word.lstrip("0") or "0" for word in kept)


def part_in(name: str) -> Part | None:
    """The one split that a name mentions, as `21_training` and `test_img7` do."""
    found = {PARTS[word] for word in words(name) if word in PARTS}
    return found.pop() if len(found) == 1 else None


def part_named(name: str) -> Part | None:
    """The split that a folder or table is named after: `train`, `images_valid`, `ISIC_Test_Data`; not `test_tube`."""
    if not (found := part_in(name)) or "partition" in words(name):  # CelebA's `list_eval_partition` lists every part
        return None
    others = [word for word in plain_words(name) if not word.isdigit()]
    plain = not others or says_image(name) or says_mask(name) or words(name)[-1] in PARTS
    return found if plain or _CONTAINERS & set(others) else None


def without_mask_words(stem: str) -> str:
    return _MASK_AFFIX.sub("", folded(stem)).strip(" _-.")


def before_mask_word(stem: str) -> str:
    """'a_mask_old' gives 'a'."""
    return _MASK_AFFIX.split(folded(stem))[0]


def leading_words(stem: str) -> tuple[str, ...]:
    """The plain words before any that says mask: '21_manual1' gives 21."""
    return plain_words(" ".join(takewhile(lambda word: not _MASK_WORD.fullmatch(word), words(stem))))


def split_annotator(name: str) -> tuple[str, str]:
    """'a_mask_ann3' gives 'a_mask' and 'ann3'. The second is empty where the name has no annotator."""
    found = _ANNOTATOR.search(name.lower())
    return (name[: found.start()] + name[found.end() :], found[1]) if found else (name, "")


def split_band(stem: str) -> tuple[str, str]:
    """'T30_B04_10m' gives 'T30' and 'B04'. The second is empty where the name has no band."""
    found = _BAND.search(stem)
    return (stem[: found.start()], found[1]) if found else (stem, "")


def subject_in(name: str) -> str | None:
    """The patient, case or scene that a name spells out, as in `IMG_ENC00714_00005` or `patient12_left`."""
    found = _SUBJECT_ID.search(name.lower())
    return found[0] if found else None


def names_subjects(column: str, distinct: int) -> bool:
    """Whether a column plainly identifies patients or the like. One called just `lesion` may hold a diagnosis."""
    found = _SUBJECT_COLUMN.fullmatch(folded(column))
    return bool(_PERSON_COLUMN.fullmatch(folded(column)) or (found and (found[1] or distinct > 20)))


def natural(name: str) -> list[tuple[float, str]]:
    """A sort key that puts 2 before 10, and -1 before 1."""
    if re.fullmatch(r"-?\d+(\.\d+)?", name):
        return [(float(name), "")]
    return [(int(part), "") if part.isdecimal() else (1e18, part) for part in re.findall(r"\d+|\D+", folded(name))]
