"""What is made from the table of options: the help, the man page, completion and the list."""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from harness import BUILD, GPROF_LITE, ROOT
from stand_in import APP, run

PAGES = BUILD / "pages"
FLAGS = (PAGES / "nvprof-flags.md").read_text()


def long_options(table):
    return set(re.findall(r"(?m)^\| `(?:-\w, )?(--[\w-]+)", table))


ALL = long_options(FLAGS)
SUPPORTED = long_options(FLAGS.partition("## Old spellings")[0])


def test_the_help_starts_with_examples_and_fits_one_screen():
    result = run("--help")
    lines = result.stdout.splitlines()
    assert (result.returncode, result.stderr, lines[0]) == (0, "", "Examples:")
    assert len(lines) < 24
    assert max(map(len, lines)) <= 80
    assert "--help-all" in result.stdout


def test_the_examples_work(tmp_path):
    (tmp_path / "app.out").write_text(f"#!/bin/sh\nexec {APP} init 'launch k 10 1'\n")
    (tmp_path / "app.out").chmod(0o755)
    examples = re.findall(r"(?m)^  gprof-lite (.*?)  ", run("--help").stdout)
    ours = [words for words in examples if "python" not in words and words != "--doctor"]
    assert len(ours) == len(examples) - 2 > 5
    for words in sorted(ours, key=lambda words: not words.startswith("-o ")):
        result = run(*words.split(), cwd=tmp_path)
        assert (result.returncode, "Error" in result.stderr) == (0, False), words


def test_the_full_help_has_every_supported_option():
    text = run("--help-all").stdout
    assert set(re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", text)) == SUPPORTED
    assert max(map(len, text.splitlines())) <= 80
    assert run("--help", launcher=BUILD / "libexec/gprof-lite/nvprof").stdout == text


def test_the_version_has_nvprofs_three_lines():
    assert re.fullmatch(r"gprof-lite.*\n.*\nRelease version \d+\.\d+\.\d+\n", run("-V").stdout)


def test_the_manual_lists_the_flags_as_they_are():
    assert (ROOT / "docs/nvprof-flags.md").read_text() == FLAGS


def test_the_man_page_has_every_option_and_the_manuals_exit_statuses():
    page = (PAGES / "gprof-lite.1").read_text().replace("\\-", "-")
    assert set(re.findall(r"(?m)^\\fB\\&(?:-\w, )?(--[\w-]+)", page)) == ALL
    statuses = re.findall(r"(?m)^\| (\d+) \|", (ROOT / "docs/options.md").read_text())
    assert re.findall(r"(?m)^\.B (\d+)$", page) == statuses != []


@pytest.mark.skipif(not shutil.which("groff"), reason="there is no groff")
def test_the_man_page_is_typeset_without_a_warning():
    words = ["groff", "-man", "-ww", "-Tutf8", "-P-cbou", PAGES / "gprof-lite.1"]
    result = subprocess.run(words, capture_output=True, encoding="utf-8", check=True)
    assert result.stderr == ""
    assert "-o, --export-profile FILE" in result.stdout


def offered(line):
    """What Tab offers at the end of the line. Bash makes a word of each "=" and ":"."""
    words = [*re.findall(r"[=:]+|[^=: ]+", line), *([""] if line.endswith(" ") else [])]
    script = f"""source {shlex.quote(str(PAGES / "completion.bash"))}
        compopt() {{ [[ $2 != default ]] || echo FILES; }}
        COMP_WORDS=(gprof-lite "$@") COMP_CWORD=$# COMP_LINE={shlex.quote(f"gprof-lite {line}")}
        _gprof_lite
        printf '%s\\n' "${{COMPREPLY[@]}}" """
    env = {"PATH": f"{GPROF_LITE.parent}:{os.environ['PATH']}"}
    result = subprocess.run(
        ["bash", "-c", script, "-", *words], env=env, capture_output=True, text=True, check=True
    )
    assert result.stderr == ""
    return set(result.stdout.split())


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("-", SUPPORTED),
        ("--csv --print-gpu-", {"--print-gpu-summary", "--print-gpu-trace"}),
        ("--demangling ", {"on", "off"}),
        ("--demangling=", {"on", "off"}),
        ("--sort=m", {"min", "max"}),
        ("-u n", {"ns"}),
        ("--top ", set()),
        ("-m ipc,achieved_o", {"ipc,achieved_occupancy"}),
        ("--events warps_l", {"warps_launched"}),
        ("--trace gpu,a", {"gpu,api"}),
        ("-fo ", {"FILES"}),
        ("--compare ", {"FILES"}),
        ("-i a.nvvp ", {"FILES"}),
        ("-i a.nvvp b.nvvp --mer", {"--merge"}),
        ("--top 3 --log-file=log gprof-li", {"gprof-lite"}),
        ("--kernels ::add:2 --roofl", {"--roofline"}),
        ("--kernels ::add: --roofl", {"--roofline"}),
        ("--cpu-profiling on --adv", {"--advise"}),
        ("-- gprof-li", {"gprof-lite"}),
        ("./app --adv", {"FILES"}),
    ],
)
def test_completion(line, expected):
    assert offered(line) == expected
