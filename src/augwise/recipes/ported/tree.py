"""The file's containers and probabilities. Each node becomes an entry of a recipe: {name: arguments}."""

import re
from typing import Any

from augwise.errors import InputError
from augwise.ops.base import CATALOGUE
from augwise.recipes.ported.arguments import Arguments, Version, translate_op

Entry = dict[str, Arguments]

_CLASS = "__class_fullname__"
_NEWEST = (2, 0, 8)
_CONTAINERS = ("Compose", "Sequential", "OneOf", "OneOrOther", "SomeOf", "RandomOrder", "SelectiveChannelTransform")


def is_ported(document: Any) -> bool:
    return isinstance(document, dict) and "transform" in document and "transforms" not in document


def translate(document: dict[str, Any]) -> Arguments:
    """The arguments of a `Compose`, in the form of a recipe file."""
    found = re.match(r"(\d+)\.(\d+)\.(\d+)", str(document.get("__version__")))
    if not found:
        raise InputError("Its __version__ is missing. Add the version of Albumentations that it was written for.")
    version = tuple(map(int, found.groups()))
    if version > _NEWEST:
        raise InputError(f"Version {found[0]} saved it, and augwise reads the files of Albumentations up to 2.0.8.")
    entry = _entry(document["transform"], version)
    return entry.get("Compose") or {"transforms": [entry]}


def _entry(node: Any, version: Version) -> Entry:
    if not isinstance(node, dict) or not isinstance(node.get(_CLASS), str):
        raise InputError(f"Each transform needs its {_CLASS}, but one is {node!r:.200}.")
    name = node[_CLASS].rpartition(".")[2].replace("ReplayCompose", "Compose")
    given = {str(key): value for key, value in node.items() if key not in (_CLASS, "always_apply", "id")}
    if node.get("always_apply"):
        given["p"] = 1
    try:
        if name in _CONTAINERS:
            return _container(name, given, version)
        if name == "Flip":
            flips = [{"HorizontalFlip": {"p": 1}}, {"VerticalFlip": {"p": 1}}]
            return {"OneOf": given | {"transforms": [*flips, {"Sequential": {"transforms": flips, "p": 1}}]}}
        name, given = translate_op(name, given, version)
    except InputError:
        raise
    except (TypeError, ValueError, LookupError, ArithmeticError):
        raise InputError(f"{name} is not as Albumentations saves it: {given!r:.200}. Save the file again.") from None
    # Albumentations' mixing ops and Lambda share only a name with ours.
    if name not in CATALOGUE or CATALOGUE[name].family == "mixing" or name == "Lambda":
        raise InputError(f"augwise has no counterpart of Albumentations' {name}. Remove it, or write it as an op.")
    return {name: given}


def _with_p(entry: Entry, p: float) -> Entry:
    return {name: given | {"p": p} for name, given in entry.items()}


def _container(name: str, given: Arguments, version: Version) -> Entry:
    nodes = given["transforms"]
    members = [_entry(node, version) for node in nodes]
    given = given | {"transforms": members}
    if name == "Compose":
        return _compose(given, nodes, version)
    if name == "Sequential" and version < (1, 4, 4):  # it took a p, and never read it
        given["p"] = 1
    if name == "SelectiveChannelTransform" and "channels" not in given:
        raise InputError(f"Albumentations doesn't save the bands of {name}. Add them to the file, as channels.")
    if name == "OneOrOther":
        p = given.get("p", 0.5)
        return {"OneOf": {"transforms": [_with_p(members[0], p), _with_p(members[-1], 1 - p)], "p": 1}}
    if name == "OneOf" or (name in ("SomeOf", "RandomOrder") and version < (2, 0, 6)):
        weights = [node.get("p", 0.5) for node in nodes]  # whatever always_apply says
        if name == "OneOf":
            return {name: given | {"transforms": list(map(_with_p, members, weights))}}
        return _weighted_picks(name if version >= (1, 4, 17) else "RandomOrder", given, weights)
    return {name: given}


def _compose(given: Arguments, nodes: list[Any], version: Version) -> Entry:
    given = {key: value for key, value in given.items() if value not in (None, {}) and key != "save_key"}
    p = given.get("p", 1)
    # A pipeline that was skipped still ran these.
    if p < 1 and (always := [_entry(node, version) for node in _always_applied(nodes)]):
        ways = [
            {"Sequential": {"transforms": given["transforms"], "p": p}},
            {"Sequential": {"transforms": always, "p": 1 - p}},
        ]
        given |= {"transforms": [{"OneOf": {"transforms": ways, "p": 1}}], "p": 1}
    return {"Compose": given}


def _always_applied(nodes: list[Any]) -> list[Any]:
    return [
        found
        for node in nodes
        for found in (_always_applied(node["transforms"]) if "transforms" in node else [node])
        if found.get("always_apply")
    ]


def _weighted_picks(name: str, given: Arguments, weights: list[float]) -> Entry:
    """Before 2.0.6, SomeOf took its members' p as weights, and always applied the ones that it picked."""
    members, count = given["transforms"], given.get("n", 1)
    if len(set(weights)) <= 1:
        return {name: given | {"transforms": [_with_p(member, 1) for member in members]}}
    if count > 1 and not given.get("replace"):
        raise InputError(
            "SomeOf picks several ops by weight without replacement, which augwise can't. Give its ops the same p."
        )
    pick = {"OneOf": {"transforms": list(map(_with_p, members, weights)), "p": 1}}
    return {"SomeOf": {"transforms": [pick], "n": count, "replace": True, "p": given.get("p", 1)}}
