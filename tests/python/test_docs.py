"""The examples in the docs, run against the clients as a user installs them."""

import os
import re
import shutil
import subprocess
import sys

import pytest


@pytest.fixture
def examples(root):
    def blocks(page, language):
        text = (root / "docs" / page).read_text()
        found = re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
        assert found
        return "\n".join(found)

    return blocks


@pytest.fixture
def run(daemon, folder):
    """Runs a command outside the checkout, where the daemon has the default socket."""

    def output_of(*command, **variables):
        environment = os.environ | {"XDG_RUNTIME_DIR": str(folder), "SKTUNE_SERVER": ""} | variables
        result = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return output_of


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_python(root, folder, run, examples, source):
    pip = [sys.executable, "-m", "pip"]
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    if source == "wheel":
        run(*pip, "wheel", *offline, root / "client/python")
        [package] = folder.glob("sktune-*.whl")
    else:
        shutil.copytree(root / "client/python", folder / "repository/client/python")
        git = ["git", "-C", "repository", "-c", "user.name=test", "-c", "user.email=test@invalid"]
        for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Add"]):
            run(*git, *words)
        package = f"git+file://{folder}/repository#subdirectory=client/python"
    run(*pip, "install", *offline, "--target", "site", package)
    assert (folder / "site/sktune/py.typed").exists()
    output = run(sys.executable, "-c", examples("python.md", "python"), PYTHONPATH="site")
    assert output.splitlines()[0] == "[1. 2. 3.]"


@pytest.mark.parametrize(
    "page", ["../README.md", "products.md", "iterations.md", "lu.md", "tridiagonal.md", "search.md"]
)
def test_python_on_other_pages(root, run, examples, page):
    run(sys.executable, "-c", examples(page, "python"), PYTHONPATH=str(root / "client/python"))


def test_cpp(root, programs, folder, run, examples):
    run("cmake", "--install", programs.parent, "--component", "client", "--prefix", "prefix")
    (folder / "main.cpp").write_text(examples("cpp.md", "cpp"))
    eigen = f'add_subdirectory("{root}/examples/eigen" eigen)'
    (folder / "CMakeLists.txt").write_text(examples("cpp.md", "cmake") + eigen)
    run("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={folder}/prefix")
    run("cmake", "--build", "build")

    assert run("build/example").splitlines() == ["1 2 3", "0.5 1 1.5", "ZERO_PIVOT in row 1"]
    plain, preconditioned = map(int, re.findall(r"(\d+) iterations", run("build/eigen/poisson")))
    assert preconditioned < 0.6 * plain
    assert not re.search("OpenCL|sqlite|gomp|spdlog", run("ldd", "build/example"))


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="grpcurl is not installed")
def test_grpcurl(run, examples):
    output = run("bash", "-euo", "pipefail", "-c", examples("api.md", "sh"))
    assert '"x":{"numbers":[1,2,3]}' in "".join(output.split())
