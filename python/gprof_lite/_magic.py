"""The %gprof and %%gprof magics."""

import atexit
import contextlib
import html
import itertools
import os
import re
import shlex
import shutil
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, List, Optional, Tuple

from ._cell import CellError, cuda_program, python_script
from ._process import ExitInfo, escape_path, execute, program

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

# The sandbox keeps the page's script and style apart from the notebook's.
FRAME = (
    '<iframe title="gprof-lite report" sandbox="allow-scripts" srcdoc="{}" '
    'style="width: 100%; height: 800px; border: 0"></iframe>'
)
# The shell must outlive gprof-lite, which prints its report after a signal.
WAIT_THEN_EXIT = "trap exit INT TERM"
LANGUAGES = {"python": python_script, "cuda": cuda_program}
BAD_OPTION = 5


def load_ipython_extension(ipython: "InteractiveShell") -> None:
    """Called by `%load_ext gprof_lite`."""
    from IPython.core.error import UsageError

    folder = tempfile.TemporaryDirectory(prefix="gprof-lite-")
    atexit.register(folder.cleanup)
    numbers = itertools.count(1)

    def gprof(line: str, cell: Optional[str] = None) -> None:
        """Runs a command or the cell's code under gprof-lite, and shows the HTML report.

            %gprof python train.py
            %gprof --profile-from-start off -s -o run.nvvp ./app.out
            %gprof -i run.nvvp

        The line is what would follow `!gprof-lite`. A cell is run as a Python script, which does
        not see the notebook's variables, or is compiled with nvcc:

            %%gprof [OPTIONS] [-- SCRIPT ARGUMENTS]
            %%gprof cuda [OPTIONS] [-- NVCC FLAGS]

        The exit status is left in `_exit_code`.
        """
        page = Path(folder.name, f"report-{next(numbers)}.html")
        try:
            if cell is None:
                result = _profile_line(line, page)
            else:
                result = _profile_cell(line, _with_line_numbers(ipython, cell), page)
        except CellError as error:
            ipython.user_ns["_exit_code"] = error.status
            raise UsageError(str(error)) from None
        ipython.user_ns["_exit_code"] = result.status
        if page.exists():
            frame = FRAME.format(html.escape(page.read_text(encoding="utf-8")))
            text = f"The page is in {page} until this Python process exits."
            ipython.display_pub.publish({"text/html": frame, "text/plain": text})
        if result.interrupted:
            raise KeyboardInterrupt

    ipython.magics_manager.register_function(gprof, "line_cell")


def _profile_line(line: str, page: Path) -> ExitInfo:
    option = "" if line.startswith("--doctor") else f"--html {shlex.quote(escape_path(page))}"
    command = f"{WAIT_THEN_EXIT}; {shlex.quote(program())} {option} {line}"
    return execute([shutil.which("bash") or "sh", "-c", command])


def _profile_cell(line: str, source: str, page: Path) -> ExitInfo:
    language, options, rest = _parse_cell_line(line)
    command, env = LANGUAGES[language](source, rest, page.parent)
    return execute([program(), "--html", escape_path(page), *options, "--", *command], env=env)


def _words_before_comment(line: str) -> List[str]:
    """As in a shell, a comment begins only with a word. shlex would also end `run#1` there."""
    for comment in re.finditer(r"(?:^|\s)#", line):
        with contextlib.suppress(ValueError):  # it is inside quotes
            return shlex.split(line[: comment.start()])
    return shlex.split(line)


def _parse_cell_line(line: str) -> Tuple[str, List[str], List[str]]:
    """The language, gprof-lite's options, and the words after `--`."""
    try:
        words = [os.path.expanduser(word) for word in _words_before_comment(line)]
    except ValueError as error:
        raise CellError(f"cannot read the line of %%gprof: {error}.", BAD_OPTION) from None
    language = words.pop(0) if words and not words[0].startswith("-") else "python"
    if language not in LANGUAGES:
        message = f"%%gprof takes python or cuda, not {language}. For a command, use %gprof."
        raise CellError(message, BAD_OPTION)
    end = words.index("--") if "--" in words else len(words)
    return language, words[:end], words[end + 1 :]


def _with_line_numbers(ipython: "InteractiveShell", body: str) -> str:
    """Empty lines stand for those that IPython removed: the magic's, and any blank ones above."""
    history = ipython.history_manager
    typed = history.input_hist_raw[-1] if history else ""
    above = typed.partition("%%gprof")[0]
    return "\n" * (1 + (above.count("\n") if above.isspace() else 0)) + body
