"""Scoring a table of predicted labels, and finding the table column that `--by` names."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from augwise.data import DataOptions
from augwise.data.formats.readers import SUFFIXES
from augwise.data.layouts import classification, listing, roles, sheets, tables
from augwise.data.layouts.listing import Entry
from augwise.data.records import Findings, some
from augwise.errors import InputError
from augwise.metrics import confusion, tally
from augwise.metrics.summary import Scores, summarize


def entries_of(path: Path) -> list[Entry]:
    """A file, or all the files below a folder."""
    if not path.exists():
        raise InputError(f"{path} doesn't exist.")
    return listing.walk(path) if path.is_dir() else [Entry(str(path.parent), (), path.stem, path.suffix)]


def column_for(images: Sequence[Entry], truth: Path, options: DataOptions, name: str, found: Findings) -> list[str]:
    """Each image's cell in a column. Metadata is often kept beside the folder of masks, so it is sought there too."""
    table = tables.join(_tables(truth, options), images, found)
    if not table.find(name) and not options.table:
        beside = [
            entry for path in sorted(truth.resolve().parent.glob("*.*")) if path.is_file() for entry in entries_of(path)
        ]
        table = tables.join([*_tables(truth, options), *filter(tables.is_table, beside)], images, found)
    cells: list[str] = table.columns[table.require(name, "--by")].tolist()
    spelling = {tables.canonical(cell): cell for cell in cells}
    return [spelling[tables.canonical(cell)] or "(none)" for cell in cells]


def score_labels(predictions: Path, truth: Path, options: DataOptions, by: str | None, found: Findings) -> Scores:
    """`truth` is a label table, or a data set with a table or with a folder for each class."""
    predicted = _read_predictions(predictions)
    pictures = [entry for entry in entries_of(truth) if entry.kind in SUFFIXES]
    # Without the images, the predictions' own paths stand in for them. Their folders are then no truth.
    images = roles.separate(pictures)[0] or [image for image, _ in predicted]
    own = [
        entry for entry in _tables(truth, options) if truth.is_file() or entry.path.resolve() != predictions.resolve()
    ]
    table = tables.join(own, images, found)
    flat = images if pictures else [image._replace(folders=()) for image in images]
    true_cells = classification.label_cells(flat, table, options.label, found)
    if true_cells is None:
        raise InputError(f"{truth} has no labels for the files in {predictions}. Check the names, or use --label.")
    find = tables.Finder(images, None)
    matched = [(find(image.id + image.suffix), label) for image, label in predicted]
    rows = [(number, label) for number, label in matched if number >= 0 and true_cells[number]]
    classes, labels = classification.number_labels([*true_cells, *(label for _, label in rows)], options)
    pairs = [
        (number, true, guess)
        for (number, _), guess in zip(rows, labels[len(images) :], strict=True)
        if guess is not None and (true := labels[number]) is not None
    ]
    if not pairs:
        raise InputError(f"No file in {predictions} has a label in {truth}. Check the names in its file column.")
    known, guessed = {label for label in labels[: len(images)] if label is not None}, {guess for *_, guess in pairs}
    if (extra := some(classes.names[label] for label in sorted(guessed - known))) and not options.classes:
        # 0 and 1 against -1 and 1 is another spelling, not a third class.
        if len(classes) > 2 and (known.isdisjoint(guessed) or len(known) == len(guessed) == 2):
            raise InputError(
                f"{predictions} holds {extra}, but the labels of {truth} are "
                f"{some(classes.names[label] for label in sorted(known))}. Write the predictions in those, choose the "
                "true column with --label, or list all the classes with --classes."
            )
        found.warn(f"The predictions hold {extra}, which no true label is. They count as wrong.")
    if len(pairs) < len(predicted):
        found.warn(f"{len(predicted) - len(pairs)} predictions are blank or have no true label, and are not scored.")
    if (unscored := sum(label is not None for label in labels[: len(images)]) - len(pairs)) > 0:
        found.warn(f"{unscored} labelled images have no prediction and are not scored.")
    counts = tally((confusion(true, guess, len(classes)) for _, true, guess in pairs), len(classes))
    column = column_for(images, truth, options, by, found) if by else None
    return summarize(counts, "classification", classes.names, column and [column[number] for number, *_ in pairs])


def _tables(truth: Path, options: DataOptions) -> list[Entry]:
    if options.table == "none":
        return []
    if options.table:
        return listing.matching(truth if truth.is_dir() else truth.parent, options.table, "--table")
    return list(filter(tables.may_hold_truth if truth.is_dir() else tables.is_table, entries_of(truth)))


def _read_predictions(path: Path) -> list[tuple[Entry, str]]:
    heading, *rows = [row for row in sheets.read_sheets(path)[0] if any(row)] or [[]]
    columns = [cell.strip().lower() for cell in heading]
    if not {"file", "label"} <= set(columns) or any(len(row) < len(columns) for row in rows):
        raise InputError(f"{path} needs the columns 'file' and 'label' in every row, as augwise predict writes them.")
    predicted: dict[Entry, str] = {}
    for row in rows:
        # A leading apostrophe is there only to stop a spreadsheet from running the cell.
        name, label = (row[columns.index(column)].strip().removeprefix("'") for column in ("file", "label"))
        file = PurePosixPath(name.replace("\\", "/"))
        suffix = file.suffix if file.suffix.lower() in SUFFIXES else ""
        image = Entry(str(path.parent), file.parent.parts, file.name.removesuffix(suffix), suffix)
        if image in predicted:
            raise InputError(f"{path} lists {name} twice. Keep one row for each image.")
        predicted[image] = label
    return list(predicted.items())
