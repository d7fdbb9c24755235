"""Tuning, and the commands that look at or move what it stores."""

import contextlib
import csv
import json
import os
import pty
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

QUICK = ("--effort", "quick")


def test_a_tuned_plan_is_stored_and_used(either, grid):
    tuned = either.object("tune", grid, *QUICK)
    assert (tuned["plan_source"], tuned["levels"], tuned["gpu_seconds"]) == ("tuned", 23, None)
    assert min(tuned["cpu_seconds"], tuned["oracle_seconds"], tuned["plan_seconds"]) > 0
    again = either.object("tune", grid, *QUICK)
    assert (again["plan_source"], again["plan_seconds"]) == ("cached", tuned["plan_seconds"])
    assert either.object("solve", grid)["plan_source"] == "cached"
    assert either.object("tune", grid, *QUICK, "--force")["plan_source"] == "tuned"


def test_a_triangle_shares_its_plan_with_the_whole_matrix_and_with_the_daemon(
    cli, remote, grid, write
):
    lower = scipy.io.mmread(grid)
    cli.run("tune", write(lower + lower.T), "--lower", *QUICK)
    assert remote.object("solve", grid)["plan_source"] == "cached"


def test_tunes_the_matrices_under_a_folder_whatever_their_values(cli, write):
    Path("set/inner").mkdir(parents=True)
    write([[0, 0], [np.nan, 0]], "set/a.mtx")
    sp.save_npz("set/inner/b.npz", sp.eye(3).tocsr())
    Path("set/notes.txt").write_text("no matrix")
    Path("set/._a.mtx").write_bytes(b"\0")
    files = [report["file"] for report in cli.objects("tune", "set", *QUICK)]
    assert files == ["set/a.mtx", "set/inner/b.npz"]
    Path("bare").mkdir()
    assert "no matrix files" in cli.failure("tune", "bare")


def test_progress_is_drawn_only_on_a_terminal(cli, grid):
    assert cli.run("tune", grid, *QUICK).stderr == ""
    screen, terminal = pty.openpty()
    command = [cli.program, "tune", grid, "--force", *QUICK, *cli.flags]
    drawn = b""
    with subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(terminal)
        with contextlib.suppress(OSError):  # That is how a terminal's input ends.
            while chunk := os.read(screen, 4096):
                drawn += chunk
    os.close(screen)
    assert process.returncode == 0
    assert re.search(rb"\[#+ *\] +\d+% race +grid.mtx", drawn)
    assert drawn.endswith(b"\r\033[K")


def test_show_reports_each_kind_of_plan_and_every_level(with_flags, grid):
    devices = with_flags().object("devices")["devices"]
    assert devices, "the tests need an OpenCL device, such as PoCL"
    cli = with_flags("--device", str(devices[0]["index"]))
    assert cli.object("devices")["devices"][0]["in_use"]
    assert devices[0]["name"] in cli.run("devices").stdout

    tuned = cli.object("tune", grid, *QUICK)
    assert tuned["oracle_seconds"] <= min(tuned["cpu_seconds"], tuned["gpu_seconds"])
    assert tuned["plan_seconds"] == min(result["seconds"] for result in tuned["race"])
    text = cli.run("show", grid).stdout
    for kind in ("all CPU", "all GPU", "mixed", "oracle"):
        assert re.search(rf"^  {kind} +[\d.]+ .?s ", text, re.MULTILINE)
    assert cli.object("show", grid, "--vectors", "device")["vectors"] == "device"

    levels = list(csv.DictReader(cli.run("show", grid, "--csv").stdout.splitlines()))
    assert [int(level["level"]) for level in levels] == list(range(23))
    assert [int(level["rows"]) for level in levels] == [*range(1, 12), *range(12, 0, -1)]
    assert sum(int(level["entries"]) for level in levels) == tuned["entries"]
    for column in ("cpu_seconds", "gpu_seconds"):
        assert sum(float(level[column]) for level in levels) == pytest.approx(tuned[column])
    for level in levels:
        faster = min(float(level["cpu_seconds"]), float(level["gpu_seconds"]))
        assert float(level[level["oracle_device"] + "_seconds"]) == faster


def test_a_miss_names_the_part_of_the_key_that_differs(cli, grid):
    assert "no plan is stored" in cli.run("show", grid).stdout
    prefix = cli.object("tune", grid, *QUICK, "--threads", 1)["fingerprint"][:8]
    for flags, difference in [
        (["--threads", 1, "--precision", "f32"], "precision: f64, not f32"),
        (["--threads", 1, "--transpose"], "options: lower, not lower transposed"),
        (["--threads", 1, "--rhs-count", 4], "right-hand sides: 1, not 2 to 15"),
        (["--threads", 2], "threads: 1, not 2"),
    ]:
        for matrix in (grid, prefix):
            assert f"  {difference}\n" in cli.run("show", matrix, *flags).stdout
            assert cli.object("show", matrix, *flags)["plan_source"] == "estimated"
        assert difference in cli.failure("show", grid, "--csv", *flags)
    assert cli.object("show", prefix, "--threads", 1) | {"file": grid} == cli.object(
        "show", grid, "--threads", 1
    )


def test_list_and_forget(either, grid, write):
    assert re.fullmatch(r"no plans in (plans\.db|\S+:\S+)\n", either.run("list").stdout)
    files = [grid, write(np.eye(2), "two.mtx"), write(np.eye(3), "three.mtx")]
    fingerprints = [report["fingerprint"] for report in either.objects("tune", *files, *QUICK)]
    assert [plan["fingerprint"] for plan in either.objects("list")] == fingerprints
    assert either.object("list", fingerprints[1][:8])["rows"] == 2
    assert re.search(f"^{fingerprints[0][:12]} +144 +408 +23 ", either.run("list").stdout, re.M)

    assert "absent.mtx" in either.failure("forget", grid, "absent.mtx")
    assert "neither a file nor" in either.failure("forget", grid, "0" * 16)
    assert either.object("forget", grid) == {"forgotten": 1}
    assert either.object("forget", fingerprints[1][:8]) == {"forgotten": 1}
    assert either.object("list")["rows"] == 3
    assert either.object("forget", "--all") == {"forgotten": 1}


def test_export_and_import_carry_plans_to_another_node(with_flags, remote, grid):
    tuner = with_flags("--db", "tuner.db", "--device", "cpu")
    assert "no plans" in tuner.failure("export")
    tuner.run("tune", grid, *QUICK)
    assert "would overwrite" in tuner.failure("export", "tuner.db", status=2)
    assert tuner.object("export", "plans.json") == {"exported": 1}
    exported = Path("plans.json").read_bytes()

    Path("cut.json").write_bytes(exported[:-30])
    assert "cut.json" in remote.failure("import", "plans.json", "cut.json")
    assert remote.objects("list") == []

    windows = b"\xef\xbb\xbf" + exported.replace(b"\n", b"\r\n")
    assert remote.object("import", "-", stdin=windows) == {"imported": 1}
    assert remote.object("solve", grid)["plan_source"] == "cached"
    assert remote.run("export").stdout.encode() == exported


def test_text_from_a_file_stays_text(cli, grid):
    markup = "</script><b>\x1b[2J"
    prefix = cli.object("tune", grid, *QUICK)["fingerprint"][:8]
    exported = cli.run("export").stdout
    exported = exported.replace(
        json.dumps(cli.object("devices")["machine"]["cpu"]), json.dumps(markup)
    )
    cli.run("forget", "--all")
    warning = cli.run("import", "-", stdin=exported.replace('"cpu"\n', '"=1+1"\n').encode()).stderr
    assert "none is for this machine; the first differs in CPU" in warning

    assert "\x1b" not in warning + cli.run("list").stdout + cli.run("show", prefix).stdout
    assert "=" not in cli.run("show", prefix, "--csv").stdout
    cli.run("show", prefix, "--html", "page.html")
    page = Path("page.html").read_text()
    data = json.loads(re.search(r'id="record">(.*?)</script>', page)[1])
    assert data["machine"].startswith(markup)
    assert len(data["profile"]) == 23
    assert not re.search(r"\b(src|href)=", page)


def test_one_config_file_serves_with_and_without_a_daemon(with_flags, remote, grid):
    Path("sktune.toml").write_text('db = "configured.db"\ndevice = "cpu"\nlisten = ["unix:x"]\n')
    with_flags("--config", "sktune.toml").run("tune", grid, *QUICK)
    assert len(with_flags("--db", "configured.db").objects("list")) == 1
    assert remote.objects("list", "--config", "sktune.toml") == []


@pytest.mark.parametrize(
    ("matrix", "flags"),
    [
        ([[4, 1, 1, 1], [1, 4, 0, 1], [1, 1, 4, 0], [1, 0, 1, 4]], []),
        ([[1, 0, 2, 0, 3], [0, 4, 0, 5, 0]], ["--op", "multiply", "--transpose"]),
    ],
    ids=["factors", "transpose"],
)
def test_every_plan_is_listed_with_its_matrix_s_size(cli, write, matrix, flags):
    cli.run("tune", write(matrix), *flags, *QUICK)
    sizes = {(plan["rows"], plan["entries"]) for plan in cli.objects("list")}
    assert sizes == {(len(matrix), np.count_nonzero(matrix))}
