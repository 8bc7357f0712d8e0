"""%gprof, %%gprof and the example notebook, in a real kernel."""

import html
import json
import os
import re
import shutil
import subprocess

import nbformat
import pytest
from nbclient import NotebookClient

from browser import CHROMIUM, Browser
from harness import ROOT
from stand_in import APP, CUPTI
from with_stacks import ENVIRONMENT, by_line, install

WORK = f"{APP} init 'launch saxpy 1000 3'"
EXAMPLE = ROOT / "examples/saxpy.ipynb"


@pytest.fixture
def execute(wheel, tmp_path, monkeypatch):
    """Runs a notebook in the Python that has the wheel, and returns each cell of code's outputs."""
    kernel = tmp_path / "jupyter/kernels/wheel"
    kernel.mkdir(parents=True)
    command = [str(wheel / "bin/python"), "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    (kernel / "kernel.json").write_text(json.dumps({"argv": command, "display_name": "wheel"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setenv("GPROF_LITE_CUPTI", str(CUPTI))

    def execute(notebook):
        NotebookClient(notebook, kernel_name="wheel", timeout=120, allow_errors=True).execute()
        return [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]

    return execute


def cells(*sources):
    sources = ("%load_ext gprof_lite", *sources)
    return nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))


def text_of(outputs):
    return "".join(output.get("text", "") for output in outputs)


def frames(outputs):
    return [output.data["text/html"] for output in outputs if output.output_type == "display_data"]


def errors(outputs):
    return [output.ename for output in outputs if output.output_type == "error"]


def test_the_magic_prints_the_output_and_then_shows_the_page(execute):
    _, _, outputs, status = execute(
        cells("word = 'hello'", f"%gprof {WORK} 'print {{word}}' 'exit 3'", "print(_exit_code)")
    )
    assert re.search(r"(?s)hello\n.*GPU activities:.* saxpy\n", text_of(outputs))
    (frame,) = frames(outputs[-1:])
    page = re.fullmatch(r'<iframe [^>]*sandbox="allow-scripts" srcdoc="([^"<>]*)".*', frame)[1]
    assert html.unescape(page).startswith("<!doctype html>")
    assert not os.path.exists(re.search(r"Generated page: (.*)", text_of(outputs))[1])
    assert text_of(status) == "3\n"


def test_the_line_is_read_as_a_shell_would(execute):
    saving = [f"%gprof -o run{rank}.nvvp {WORK}" for rank in range(2)]
    *_, outputs = execute(cells(*saving, "%gprof --merge -i run*.nvvp"))
    assert "Merged result: 2 processes" in text_of(outputs)
    assert len(frames(outputs)) == 1


def test_a_mistake_gets_the_launchers_error_and_no_page(execute):
    _, *mistakes = execute(cells("%gprof", "%gprof ./absent", f"%gprof --tpo 3 {WORK}"))
    for outputs, cause in zip(mistakes, ["no application", "not found", "Did you mean --top"]):
        assert cause in text_of(outputs)
        assert frames(outputs) == errors(outputs) == []


def test_the_stop_button_keeps_the_page(execute):
    # As Jupyter does, this signals the kernel's process group.
    line = f"%gprof {WORK} 'print ready' 'sleep 60000' | (read -r; kill -INT 0)"
    _, outputs = execute(cells(line))
    assert "GPU activities:" in text_of(outputs)
    assert (len(frames(outputs)), errors(outputs)) == (1, ["KeyboardInterrupt"])


def test_a_second_press_ends_a_program_that_ignores_the_first(execute):
    work = f"env --ignore-signal=INT {WORK} 'print ready' 'sleep 60000'"
    presses = "trap '' INT; read -r; kill -INT 0; sleep 1; kill -INT 0"
    _, outputs, status = execute(cells(f"%gprof {work} > >({presses})", "print(_exit_code)"))
    assert "GPU activities:" in text_of(outputs)
    assert (len(frames(outputs)), errors(outputs)) == (1, ["KeyboardInterrupt"])
    assert text_of(status) == "143\n"


def test_the_program_has_a_terminal_with_a_size(execute):
    _, outputs = execute(cells("%gprof --quiet sh -c 'stty size <&1'"))
    assert text_of(outputs) == "24 120\n"


def test_the_doctor_needs_no_page(execute):
    _, outputs = execute(cells("%gprof --doctor"))
    assert (text_of(outputs).startswith("Driver "), frames(outputs)) == (True, [])


@pytest.mark.skipif(not CHROMIUM, reason="there is no Chromium")
def test_the_page_draws_itself_in_its_sandbox(execute, tmp_path):
    name = "</iframe><b>&quot;"
    _, outputs = execute(cells(f"%gprof {WORK} 'launch-named {name}'"))
    (tmp_path / "notebook.html").write_text(f"<!doctype html>{frames(outputs)[0]}")
    with Browser() as browser:
        browser.visit((tmp_path / "notebook.html").as_uri())
        assert browser.evaluate("document.body.children.length") == 1
        browser.enter_frame()
        browser.evaluate(
            """new Promise((drawn) => setInterval(
              () => document.getElementById("status") || drawn(), 20))"""
        )
        assert {"saxpy", name} <= set(browser.texts("#tables td, #tables th, #tables button"))
        browser.evaluate("document.querySelector('nav a:last-child').click()")
        browser.evaluate("new Promise((moved) => setInterval(() => scrollY && moved(), 20))")
        assert browser.evaluate("location.href") == "about:srcdoc"
        assert browser.errors == []


@pytest.fixture
def library(tmp_path, monkeypatch):
    """The stand-in's steps, as a library and a module for a cell."""
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, str(value))
    return install(tmp_path)


def launches_by_line(path):
    (process,) = json.loads(path.read_text())["processes"]
    (file,) = {site["file"] for site in process["call_sites"] if site["kernel_calls"]}
    return os.path.basename(file), by_line(process)


def test_a_python_cell_is_a_script_with_the_cells_line_numbers(execute, library, tmp_path):
    (tmp_path / "beside.py").write_text(f"import sys\nsys.path.append({str(library)!r})")
    script = "import beside, gpu, sys\n\ngpu.launch(count=3)\nprint(sys.argv[1:])"
    _, _, tables, _, failing, status, *mistakes = execute(
        cells(
            "word = 'hello'",
            f"%%gprof --stacks -- {{word}} 'a #b' run#1  # a comment\n{script}",
            f"\n\n%%gprof python --json --log-file report.json\n{script}",
            "%%gprof\nprint(word)",
            "print(_exit_code)",
            f"%%gprof cdua\n{script}",
            f"%%gprof --filter 'k\n{script}",
            f"%%gprof -f -o\n{script}",
            "%%gprof\n__global__ void kernel() {}",
        )
    )
    assert "['hello', 'a #b', 'run#1']\n" in text_of(tables)
    assert re.search(r"cell\.py:4 .*gpu\.launch\(count=3\)", text_of(tables))
    assert len(frames(tables)) == 1
    assert launches_by_line(tmp_path / "report.json") == ("cell.py", {6: 3})
    assert re.search(
        r'(?s)cell\.py", line 2, .*NameError', re.sub(r"\x1b.*?m", "", text_of(failing))
    )
    assert text_of(status) == "1\n"
    causes = ["or cuda, not cdua", "quotation", "needs a value", "line 2 is not Python"]
    for outputs, cause in zip(mistakes, causes):
        assert (cause in text_of(outputs), frames(outputs)) == (True, [])


@pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc")
def test_a_cuda_cell_is_compiled_with_the_cells_line_numbers(execute, library, tmp_path):
    (tmp_path / "steps.h").write_text('extern "C" int try_step(const char*);')
    source = f"""%%gprof cuda --json --log-file report.json -- -Xlinker {library}/libsteps.so --keep
        #include "steps.h"
        __global__ void twice(float* x) {{ *x *= 2; }}
        int main() {{
          try_step("init");
          try_step("launch twice 1000 3");
          return 7;
        }}"""
    broken = "%%gprof cuda -- -arch=sm_80 -G\n\nint main() { return absent; }"
    _, outputs, status, failed, nothing = execute(
        cells(source, "print(_exit_code)", broken, "%%gprof cuda -- --version\nint main() {}")
    )
    assert (len(frames(outputs)), text_of(status)) == (1, "7\n")
    assert launches_by_line(tmp_path / "report.json") == ("cell.cu", {6: 3})
    assert re.search(r"\.loc\s+1 3 ", (tmp_path / "cell.ptx").read_text())
    assert text_of(failed).startswith('cell.cu(3): error: identifier "absent" is undefined')
    assert "UsageError: nvcc could not compile the cell." in text_of(failed)
    assert "UsageError: nvcc made no program." in text_of(nothing)
    assert frames(failed) == frames(nothing) == []


def test_the_example_runs(execute, tmp_path, monkeypatch):
    # There is no GPU for the real program, so this nvcc makes one that uses the stand-in.
    (tmp_path / "program").write_text(f"#!/bin/sh\nexec {WORK}\n")
    (tmp_path / "program").chmod(0o755)
    nvcc = '#!/bin/sh\nwhile [ "$1" != -o ]; do shift || exit; done\ncp -p program "$2"\n'
    (tmp_path / "nvcc").write_text(nvcc)
    (tmp_path / "nvcc").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    notebook = nbformat.read(EXAMPLE, as_version=4)
    nbformat.validate(notebook)
    outputs = execute(notebook)
    assert list(map(errors, outputs)) == [[]] * len(outputs)
    assert len(frames(outputs[-3])) == len(frames(outputs[-1])) == 1
    assert "0.003 ms in 3 calls of saxpy" in text_of(outputs[-2])


@pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc")
def test_the_examples_program_compiles(tmp_path):
    sources = [cell.source for cell in nbformat.read(EXAMPLE, as_version=4).cells]
    (program,) = (source for source in sources if source.startswith("%%writefile saxpy.cu\n"))
    (command,) = (source for source in sources if source.startswith("!nvcc "))
    (tmp_path / "saxpy.cu").write_text(program.partition("\n")[2])
    subprocess.run(command[1:].split(), check=True)
    assert os.access("saxpy", os.X_OK)
