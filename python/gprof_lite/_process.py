"""Starts the native program, with its output where Python's goes."""

import codecs
import contextlib
import fcntl
import os
import shutil
import signal
import struct
import subprocess
import sys
import termios
import threading
import tty
from pathlib import Path
from typing import Dict, List, Mapping, NamedTuple, Optional, Sequence, Union

Argument = Union[str, "os.PathLike[str]"]


class ExitInfo(NamedTuple):
    status: int
    interrupted: bool


def program() -> str:
    """The gprof-lite installed with this module. A Jupyter kernel's PATH often lacks it."""
    near = [str(folder / "bin") for folder in list(Path(__file__).absolute().parents)[1:5]]
    found = shutil.which("gprof-lite", path=os.pathsep.join(near)) or shutil.which("gprof-lite")
    if found is None:
        raise FileNotFoundError(f"gprof-lite is neither near {__file__} nor on PATH. Reinstall it.")
    return found


def escape_path(path: Path) -> str:
    """Escapes the percent signs in a path, which options would read as placeholders."""
    return str(path).replace("%", "%%")


def execute(
    command: Sequence[Argument],
    cwd: Optional[Argument] = None,
    env: Optional[Mapping[str, str]] = None,
) -> ExitInfo:
    sys.stdout.flush()
    if sys.stdout is sys.__stdout__:
        return _wait(subprocess.Popen(command, cwd=cwd, env=env))

    # On a terminal, programs write each line as it is ready. Progress bars need its size.
    try:
        reader, writer = os.openpty()
        tty.setraw(writer)
        fcntl.ioctl(writer, termios.TIOCSWINSZ, struct.pack("4H", 24, 120, 0, 0))
    except OSError:
        reader, writer = os.pipe()
    relay = threading.Thread(target=_relay, args=(reader,), daemon=True)
    relay.start()
    try:
        process = subprocess.Popen(
            command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=writer, stderr=writer
        )
    finally:
        os.close(writer)
    result = _wait(process)
    relay.join(timeout=1)  # a daemon that the program left may hold the terminal forever
    return result


def _relay(reader: int) -> None:
    decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
    # A pseudo-terminal reports end-of-file as EIO.
    with open(reader, "rb", buffering=0) as source, contextlib.suppress(OSError):
        for piece in iter(lambda: source.read(65536), b""):
            print(decoder.decode(piece), end="", flush=True)


def _wait(process: "subprocess.Popen[bytes]") -> ExitInfo:
    """Ctrl-C and a notebook's stop button reach the program too, so a report will come."""
    interrupts = 0
    while True:
        try:
            # Inside the try, because the next interrupt may arrive while this one is handled.
            if interrupts == 1 and process.poll() is None:
                print(
                    "\nWaiting for the report. Interrupt again to terminate the program.",
                    file=sys.stderr,
                )
            elif interrupts > 1 and process.poll() is None:
                _signal_tree(process.pid, signal.SIGTERM if interrupts == 2 else signal.SIGKILL)
            return ExitInfo(process.wait(), interrupts > 0)
        except KeyboardInterrupt:
            interrupts += 1


def _signal_tree(pid: int, number: int) -> None:
    """Signals a process and its descendants. They share our group, so killpg would hit us."""
    children: Dict[int, List[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError):
            parent = Path("/proc", name, "stat").read_bytes().rpartition(b")")[2].split()[1]
            children.setdefault(int(parent), []).append(int(name))
    pending = [pid]
    while pending:
        descendant = pending.pop()
        pending += children.pop(descendant, [])
        with contextlib.suppress(OSError):
            os.kill(descendant, number)
