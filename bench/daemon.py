"""A sktuned for a benchmark's own use."""

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Daemon:
    unix: str
    tcp: str
    database: Path


@contextmanager
def running_daemon(programs: Path, *flags: str, database: Path | None = None) -> Iterator[Daemon]:
    """Without a database it starts on an empty one. Its warnings are passed on in the end."""
    with tempfile.TemporaryDirectory() as folder:
        unix, log = f"unix:{folder}/socket", Path(folder, "log")
        database = database or Path(folder, "plans.db")
        own = ["--db", str(database), "--listen", unix, "--listen", "127.0.0.1:0"]
        with (
            log.open("w") as file,
            subprocess.Popen([programs / "sktuned", *flags, *own], stderr=file) as process,
        ):
            try:
                while not (tcp := re.search(r"listening on (127\S+)\n", log.read_text())):
                    if process.poll() is not None:
                        sys.exit("sktuned did not start")
                    time.sleep(0.01)
                yield Daemon(unix, tcp[1], database)
            finally:
                process.kill()
                lines = log.read_text().splitlines(keepends=True)
                sys.stderr.writelines(line for line in lines if "[info]" not in line)
