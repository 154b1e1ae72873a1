import json
import re

import pytest

from handoff_review.reviews.model.anchors import place
from handoff_review.reviews.model.changed_files.notebooks import cell_patch
from tests.reviews.model.builders import changed

TOKEN = "ghp_" + "k3Jd8sLq0Zx7Vb2Nm5Rt9Wy1Ue4Ia6Oc8Pf0"
LOAD = 'import pandas\ndf = pandas.read_csv("销售.csv")\ntotal = df["net"].sum()'


def notebook(*sources, plot="A", **layout):
    outputs = [{"output_type": "display_data", "data": {"image/png": plot * 40_000}, "metadata": {}}]
    cells = [
        {"cell_type": "code", "metadata": {}, "outputs": outputs[n:], "source": text.splitlines(True)}
        for n, text in enumerate(sources)
    ]
    return json.dumps({"cells": cells, "nbformat": 4}, **{"indent": 1, "ensure_ascii": False} | layout) + "\n"


@pytest.mark.parametrize("layout", [{}, {"ensure_ascii": True}, {"indent": None}], ids=str)
def test_a_cell_below_a_new_plot_shows_as_code_and_its_findings_land_in_the_file(layout):
    after = notebook("plot()", LOAD.replace("net", "gross"), LOAD, plot="B", **layout)
    patch = cell_patch(changed("a.ipynb", notebook("plot()", LOAD, LOAD, **layout), after))
    assert '\n-total = df["net"].sum()\n+total = df["gross"].sum()\n' in patch
    assert "New outputs: cell 1 (image/png)" in patch
    assert len(patch) < 600
    for cell, start in enumerate(re.findall(r"\+(\d+) @@ code cell\n import", patch)):
        span = place(after, int(start) + 1, None, 'df = pandas.read_csv("销售.csv")')
        lines = [n for n, line in enumerate(after.split("\n"), 1) if "read_csv" in line]
        assert span.line == (lines * 2)[cell]
    assert cell == 1


def test_new_and_removed_cells_and_notebooks():
    assert "@@ new code cell\n+b = 2\n" in cell_patch(
        changed("a.ipynb", notebook("a"), notebook("a", "b = 2"))
    )
    assert "@@ removed code cell\n-a\n" in cell_patch(changed("a.ipynb", notebook("a"), None))
    assert TOKEN not in cell_patch(changed("a.ipynb", None, notebook(f'token = "{TOKEN}"')))


@pytest.mark.parametrize("ending", ["\r", "\r\n"])
def test_a_cell_may_hold_carriage_returns(ending):
    code = f"# why{ending}" * 9
    patch = cell_patch(changed("a.ipynb", notebook(f"{code}a"), notebook(f"{code}b", "c")))
    assert "\n-a\n+b\n" in patch


def test_a_run_that_changed_no_source_says_so():
    patch = cell_patch(changed("a.ipynb", notebook("a"), notebook("a", plot="B")))
    assert patch.endswith(
        "[No cell's source changed. New outputs: cell 1 (image/png). Outputs and metadata aren't shown.]\n"
    )


@pytest.mark.parametrize("text", ["<<<<<<< HEAD\n", "[]", '{"cells": [1]}', '{"cells": [{"source": 3}]}'])
def test_a_broken_notebook_has_no_cells(text):
    assert cell_patch(changed("a.ipynb", notebook("a"), text)) is None
