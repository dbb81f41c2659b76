"""Prints pip constraints that hold every dependency of a user's install at the lowest version that we declare."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
extras = [needs for name, needs in project["optional-dependencies"].items() if name != "dev"]
for requirement in sorted({each for needs in (project["dependencies"], *extras) for each in needs}):
    if not requirement.startswith(f"{project['name']}["):
        name, floor = requirement.split(">=", 1)
        print(f"{name}=={floor}")
