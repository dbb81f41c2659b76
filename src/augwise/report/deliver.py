"""Writes what a finished study leaves in its folder."""

import itertools

from augwise.files import write_csv, write_text
from augwise.report.page import render_page
from augwise.report.tables import NAMES, as_latex, paper_tables, trial_table
from augwise.study.conclude import conclude, model_cell
from augwise.study.folder import Folder
from augwise.study.runner import Runner
from augwise.study.summary import Summary


def deliver(runner: Runner, folder: Folder, *, pictures: bool, synthetic: bool = False) -> Summary:
    results, out = runner.results, folder.path
    summary = conclude(results, out)
    cell = model_cell(results, summary.recommended) if results.built_in else None
    if cell:
        runner.publish_model(cell)
    write_text(out / "recipe.yaml", results.design.arm(summary.recommended).text)
    trials = trial_table(results)
    write_csv(out / "results.csv", [trials.headings, *trials.rows])
    write_text(out / "summary.json", summary.model_dump_json(indent=2))
    tables = paper_tables(results, summary)
    for name, suffix in itertools.product(NAMES - tables.keys(), ("csv", "tex")):
        (out / "tables" / f"{name}.{suffix}").unlink(missing_ok=True)  # From a run with other options.
    for name, table in tables.items():
        write_csv(out / "tables" / f"{name}.csv", [table.headings, *table.rows])
        write_text(out / "tables" / f"{name}.tex", as_latex(table))
    model = (cell, folder.model) if cell else None
    page = render_page(results, summary, tables, model, pictures=pictures, synthetic=synthetic)
    write_text(out / "report.html", page)
    return summary
