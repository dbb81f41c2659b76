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
    tables, trials = paper_tables(results, summary), trial_table(results)
    # The slow part comes before any result is replaced, so that Ctrl-C is unlikely to leave two runs' files mixed.
    page = render_page(results, summary, tables, cell and (cell, folder.model), pictures=pictures, synthetic=synthetic)
    write_text(out / "recipe.yaml", results.design.arm(summary.recommended).text)
    write_csv(out / "results.csv", [trials.headings, *trials.rows])
    for name, suffix in itertools.product(NAMES - tables.keys(), ("csv", "tex")):
        (out / "tables" / f"{name}.{suffix}").unlink(missing_ok=True)  # From a run with other options.
    for name, table in tables.items():
        write_csv(out / "tables" / f"{name}.csv", [table.headings, *table.rows])
        write_text(out / "tables" / f"{name}.tex", as_latex(table))
    write_text(out / "report.html", page)
    write_text(out / "summary.json", summary.model_dump_json(indent=2))
    return summary
