"""The package, its unit, and the settings that are shipped."""

import re
import shutil
import subprocess
import textwrap

import pytest

import sktune


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory, programs):
    folder, config = tmp_path_factory.mktemp("package"), programs.parent / "CPackConfig.cmake"
    if not config.exists() or not shutil.which("dpkg-deb"):
        pytest.skip("this build makes no .deb")
    quickly = [
        "-D",
        "CPACK_DEBIAN_PACKAGE_SHLIBDEPS=OFF",
        "-D",
        "CPACK_DEBIAN_COMPRESSION_TYPE=zstd",
    ]
    subprocess.run(["cpack", "--config", config, *quickly], cwd=folder, check=True)
    subprocess.run(["dpkg-deb", "--extract", *folder.glob("*.deb"), folder / "root"], check=True)
    return folder / "root"


def test_the_packaged_daemon_solves_with_its_settings(unpacked, folder, start_daemon, run_cli):
    config, program = unpacked / "etc/sktune/sktune.toml", unpacked / "usr/bin/sktuned"
    daemon = start_daemon(folder, "--config", config, program=program)
    with sktune.connect(daemon.unix) as client:
        assert client.triangular([[2]]).solve([1]) == 0.5
    assert "administrator" in run_cli("forget", "--all", "--server", daemon.unix, status=1)


def test_the_unit_is_sound(unpacked, folder):
    text = (unpacked / "lib/systemd/system/sktuned.service").read_text()
    (unit := folder / "sktuned.service").write_text(
        text.replace("=/usr/bin/", f"={unpacked}/usr/bin/")
    )
    result = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def test_the_pods_settings_are_known_and_demand_a_gpu(root, folder, run_cli):
    manifest = (root / "deploy/kubernetes.yaml").read_text()
    settings = re.search(r"sktune.toml: \|\n(.*?)---", manifest, re.DOTALL)[1]
    (config := folder / "sktune.toml").write_text(textwrap.dedent(settings))
    flags = ["--config", config, "--db", folder / "plans.db", "--device", "cpu"]
    assert "GPU is required" in run_cli("list", *flags, status=1)
