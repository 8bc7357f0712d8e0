"""The %gprof magic."""

import atexit
import html
import itertools
import shlex
import shutil
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from ._process import escape_path, execute, program

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

# The sandbox keeps the page's script and style apart from the notebook's.
FRAME = (
    '<iframe title="gprof-lite report" sandbox="allow-scripts" srcdoc="{}" '
    'style="width: 100%; height: 800px; border: 0"></iframe>'
)
# The shell must outlive gprof-lite, which prints its report after a signal.
WAIT_THEN_EXIT = "trap exit INT TERM"


def load_ipython_extension(ipython: "InteractiveShell") -> None:
    """Called by `%load_ext gprof_lite`."""
    folder = tempfile.TemporaryDirectory(prefix="gprof-lite-")
    atexit.register(folder.cleanup)
    numbers = itertools.count(1)

    def gprof(line: str) -> None:
        """Runs a command under gprof-lite, and shows the HTML report.

            %gprof python train.py
            %gprof --profile-from-start off -s -o run.nvvp ./app.out
            %gprof -i run.nvvp

        The line is what would follow `!gprof-lite`. The exit status is left in `_exit_code`.
        """
        page = Path(folder.name, f"report-{next(numbers)}.html")
        option = "" if line.startswith("--doctor") else f"--html {shlex.quote(escape_path(page))}"
        command = f"{WAIT_THEN_EXIT}; {shlex.quote(program())} {option} {line}"
        result = execute([shutil.which("bash") or "sh", "-c", command])
        ipython.user_ns["_exit_code"] = result.status
        if page.exists():
            frame = FRAME.format(html.escape(page.read_text(encoding="utf-8")))
            text = f"The page is in {page} until this Python process exits."
            ipython.display_pub.publish({"text/html": frame, "text/plain": text})
        if result.interrupted:
            raise KeyboardInterrupt

    ipython.magics_manager.register_function(gprof, "line")
