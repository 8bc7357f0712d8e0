"""The JSON report of a command."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any, Dict, Mapping, Optional, Sequence

from ._process import Argument, escape_path, execute, program

Report = Dict[str, Any]


class Error(RuntimeError):
    """gprof-lite failed with the exit status `status`. `report` is None if it made none."""

    def __init__(self, status: int, report: Optional[Report]) -> None:
        super().__init__(status, report)
        self.status = status
        self.report = report

    def __str__(self) -> str:
        if self.report is not None:
            return f"gprof-lite exited with status {self.status}."
        if self.status == 0:
            return "gprof-lite made no report. Leave out --log-file, --help and --version."
        return f"gprof-lite exited with status {self.status} and no report. Its output says why."


class Interrupted(KeyboardInterrupt):
    """The run was interrupted. `report` covers the work until then, if there is one."""

    def __init__(self, report: Optional[Report]) -> None:
        super().__init__()
        self.report = report


def run(
    arguments: Sequence[Argument],
    *,
    check: bool = False,
    cwd: Optional[Argument] = None,
    env: Optional[Mapping[str, str]] = None,
) -> Report:
    """Runs `gprof-lite --json` with these options and this command, and returns the report.

        report = gprof_lite.run(["--advise", "python", "train.py"])

    Raises Error if there is no report or, with `check`, if the exit status is not 0. `cwd` and
    `env` are as for subprocess.run.
    """
    if isinstance(arguments, (str, bytes, os.PathLike)):
        raise TypeError('gprof_lite.run takes a list of arguments, such as ["python", "train.py"].')
    with tempfile.TemporaryDirectory(prefix="gprof-lite-") as folder:
        file = Path(folder, "report.json")
        result = execute(
            [program(), "--json", "--log-file", escape_path(file), *arguments], cwd, env
        )
        try:
            report: Optional[Report] = json.loads(file.read_bytes())
        except (FileNotFoundError, ValueError):
            report = None
    if result.interrupted:
        raise Interrupted(report)
    if report is None or (check and result.status != 0):
        raise Error(result.status, report)
    return report
