"""`python -m gprof_lite link-nvprof` makes the link that a wheel cannot hold."""

import argparse
import os
import shutil
import sys
from pathlib import Path
from typing import Optional

from ._process import program


def link_nvprof(folder: Optional[Path]) -> None:
    target = Path(program()).absolute()
    link = (folder or target.parent).absolute() / "nvprof"
    if link.resolve() != target.resolve():
        if os.path.lexists(str(link)):
            sys.exit(f"Error: {link} exists. Remove it, or name another folder.")
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(target)
    print(f"{link} is a link to {target}.")
    found = shutil.which("nvprof")
    if found is None or Path(found).resolve() != target.resolve():
        problem = f"The nvprof on PATH is {found}" if found else "It is not on PATH"
        print(f"{problem}. Put {link.parent} first on PATH.")


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m gprof_lite",
        description="Makes a link named nvprof to gprof-lite, for scripts that call nvprof.",
    )
    parser.add_argument("command", choices=["link-nvprof"])
    parser.add_argument("folder", nargs="?", type=Path, help="by default, that of gprof-lite")
    try:
        link_nvprof(parser.parse_args().folder)
    except OSError as error:
        sys.exit(f"Error: cannot make the link: {error}")


if __name__ == "__main__":
    main()
