"""A seeded slice of `python -m benchmarks.stress`. Bounds checks are left to that command: they need a compilation."""

import sys

import pytest

from augwise.errors import InputError

if sys.platform == "win32":
    pytest.skip("guard pages are made with mprotect", allow_module_level=True)

from benchmarks.stress_cases import Case


@pytest.mark.parametrize(("check", "count"), [(Case.check, 600), (Case.check_threads, 40)])
def test_random_cases(check, count):
    refused = 0
    for case in map(Case, range(count)):
        try:
            check(case)
        except InputError:
            refused += 1
        except Exception as error:
            error.add_note(str(case))
            raise
    assert refused < count / 8
