"""The check that includes point one way finds each kind of fault."""

import pytest

from support.programs import ROOT, run


def check(folder, files, status):
    for name, included in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f'#include "{included}"\n')
    return run(ROOT / "tests/includes.py", folder, status=status).stderr


def test_includes_may_point_down(tmp_path):
    files = {"report/views/a.c": "report/input/b.h", "report/input/b.c": "report/input/b.h",
             "report/input/b.h": "common/c.h"}
    assert check(tmp_path, files, 0) == ""


@pytest.mark.parametrize("files, complaint", [
    ({"common/a.c": "report/b.h"}, "not below it"),
    ({"record/a.c": "report/b.h"}, "not below it"),
    ({"report/input/a.c": "report/views/b.h"}, "not below it"),
    ({"report/fresh/a.c": "report/input/b.h"}, "report/fresh/ is not in LAYERS"),
    ({"common/a.c": "common/b.h", "common/b.c": "common/a.h"}, "a circle"),
    ({"report/input/x/a.c": "report/input/y/b.h", "report/input/y/c.c": "report/input/x/d.h"},
     "a circle"),
])
def test_anything_else_is_refused(tmp_path, files, complaint):
    assert complaint in check(tmp_path, files, 1)
