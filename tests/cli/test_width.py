import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parents[2] / "bench/width"


def test_times_and_checks_every_operation_through_both_clients(cli):
    options = ["--device", "cpu", "--sizes", "tiny", "--interfaces", "cpp", "python"]
    command = [sys.executable, FOLDER / "run.py", "--programs", cli.program.parent, *options]
    lines = subprocess.check_output(command)
    report = subprocess.check_output([sys.executable, FOLDER / "report.py"], input=lines).decode()
    assert "80 of 80 answers were right.\n\n" in report
