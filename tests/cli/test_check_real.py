import subprocess
import sys
from pathlib import Path

import scipy.sparse as sp

SCRIPT = Path(__file__).parents[2] / "bench/check_real.py"


def test_confirms_each_kind_of_refusal_and_then_solves_the_pattern(cli, write):
    Path("set").mkdir()
    write(sp.diags([9.0, 1.0], [-1, 0], shape=(500, 500)), "set/growing.mtx")
    write([[1e-60, 0], [0, 1.0]], "set/tiny.mtx")
    write([[0, 1], [1, 0]], "set/hollow.mtx")
    command = [sys.executable, SCRIPT, cli.program.parent, "set", "--device", "cpu"]
    table = subprocess.check_output(command, text=True)
    assert "| growing | lower | f64 | cpu | OVERFLOW, then" in table
    assert "| tiny | upper | f32 | cpu | ZERO_PIVOT, then" in table
    assert "| hollow | lower | f64 | cpu | MISSING_DIAGONAL, then" in table
    assert table.endswith("24 passed, 0 failed\n")
