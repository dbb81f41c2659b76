import csv

import numpy as np
from scipy import stats

from augwise.files import write_csv
from augwise.report.figures import standardised
from augwise.report.tables import Table, as_latex


def test_latex_escapes_names_and_bolds_the_best():
    table = Table(("Class", "95% interval"), [(r"[a_b] & \input{x}", "+1.0")], best=frozenset({(0, 1)}))
    assert as_latex(table).splitlines() == [
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"Class & 95\% interval \\",
        r"\midrule",
        r"{[}a\_b] \& \textbackslash{}input\{x\} & \textbf{+1.0} \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_csv_keeps_formulas_as_text_and_numbers_as_numbers(tmp_path):
    write_csv(tmp_path / "t.csv", [("=1+1", "-2+3", "@é", "-0.5", "-1.0 to +2.0", 'a,"b"', -3)])
    with (tmp_path / "t.csv").open(encoding="utf-8") as file:
        assert next(csv.reader(file)) == ["'=1+1", "'-2+3", "'@é", "-0.5", "-1.0 to +2.0", 'a,"b"', "-3"]


def test_standardised_scores_are_z_scores_over_the_panel():
    scores = np.array([[0.6, 0.7], [0.65, 0.9]])
    assert np.allclose(standardised(scores), stats.zscore(scores, axis=None))
    assert not standardised(np.ones((2, 2))).any()
