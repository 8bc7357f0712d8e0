"""Python's frames, in each version that is installed in .deps/python-*, and in this one."""

import sys

import pytest

from harness import ROOT
from with_stacks import MS, by_line, folded, loads_the_library, report_of

pytestmark = loads_the_library
FREE_THREADED = ROOT / ".deps/python-free-threaded/bin/python3"


@pytest.fixture(params=["own", *(f"3.{minor}" for minor in range(9, 15))])
def python(request):
    path = ROOT / f".deps/python-{request.param}/bin/python3"
    if request.param != "own" and not path.exists():
        pytest.skip(f"no Python {request.param}; .ci/run installs it")
    return sys.executable if request.param == "own" else path


def test_each_kind_of_frame_has_its_line(tmp_path, python):
    script = """
        import asyncio, threading
        def generator():
            for _ in range(2):
                yield gpu.launch()
        async def coroutine():
            await asyncio.sleep(0)
            gpu.launch(count=3)
        class Model:
            def größe(self):
                gpu.launch(
                    count=4,
                )
        list(generator())
        asyncio.run(coroutine())
        Model().größe()
        [gpu.launch() for _ in range(5)]
        threads = [threading.Thread(target=lambda: gpu.launch(count=2)) for _ in range(3)]
        for thread in threads: thread.start()
        for thread in threads: thread.join()
        for _ in range(3000): gpu.launch()
        """
    report = report_of(tmp_path, script, python=python)
    assert report.warnings == []
    assert by_line(report.process) == {5: 2, 8: 3, 11: 4, 17: 5, 18: 6, 21: 3000}
    (site,) = (site for site in report.process["call_sites"] if site["line"] == 11)
    assert (site["file"], site["source"]) == (str(tmp_path / "script.py"), "gpu.launch(")
    assert site["function"] in ("größe", "Model.größe")


def test_code_at_the_address_of_freed_code_has_its_own_line(tmp_path, python):
    script = """
        for number in range(1, 200):
            exec(compile("\\n" * number + "gpu.launch()", "<made>", "exec"))
        """
    process = report_of(tmp_path, script, python=python).process
    assert by_line(process) == dict.fromkeys(range(2, 201), 1)
    assert {site["file"] for site in process["call_sites"] if site["kernel_calls"]} == {"<made>"}


def test_idle_time_goes_to_the_lines_that_sleep_and_compute(tmp_path, python):
    script = """
        import time
        for _ in range(5):
            gpu.launch()
            time.sleep(0.06)
            end = time.process_time() + 0.06
            while time.process_time() < end: pass
        gpu.launch()
        """
    options = ("--advise", "--cpu-profiling-frequency", "500")
    process = report_of(tmp_path, script, *options, python=python).process
    idle = by_line(process, "idle_ns")
    assert sorted(sorted(idle, key=idle.get)[-2:]) == [5, 7]
    assert min(idle[5], idle[7]) > 100 * MS
    (finding,) = (each for each in process["advice"]["findings"] if each["rule"] == "idle_gaps")
    assert {site["line"] for site in finding["sites"]} >= {5, 7}
    assert finding["site"].items() <= finding["sites"][0].items()


def test_a_deep_stack_is_cut_in_the_middle(tmp_path, python):
    script = """
        def descend(depth):
            return descend(depth - 1) if depth else gpu.launch()
        descend(800)
        """
    report = report_of(tmp_path, script, "--export-stacks", "out", python=python)
    assert by_line(report.process) == {3: 1}
    ((frames, weight),) = folded(tmp_path / "out")
    assert (frames[0], frames[-1], weight) == ("<module> (script.py:4)", "k", 1000)
    assert frames[128] == "[548 frames left out]"


def test_a_forked_child_and_ending_threads_do_no_harm(tmp_path, python):
    script = """
        import os, threading
        for _ in range(50):
            thread = threading.Thread(target=lambda: gpu.launch() or sum(range(50000)))
            thread.start()
            if os.fork() == 0: os._exit(0)
            assert os.wait()[1] == 0
            thread.join()
        """
    report = report_of(tmp_path, script, "--cpu-profiling-frequency", "500", python=python)
    assert (report.complete, by_line(report.process)) == (True, {4: 50})


@pytest.mark.skipif(not FREE_THREADED.exists(), reason="no free-threaded Python")
def test_an_unknown_interpreter_gets_native_frames_and_a_warning(tmp_path):
    report = report_of(tmp_path, "\ngpu.launch()", "--export-stacks", "out", python=FREE_THREADED)
    assert (report.warnings, report.complete) == (["unknown_interpreter"], True)
    assert "a free-threaded build of Python 3." in report.stderr
    ((frames, _),) = folded(tmp_path / "out")
    assert "try_step" in frames
    assert report.process["call_sites"] == []
    assert not any(".py" in frame for frame in frames)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.rstrip().encode(),
    ],
)
def test_a_script_as_users_save_it_has_its_text(tmp_path, saved):
    text = "import gpu; gpu.launch()\nif True:\n\tgpu.launch(count=2)  # é\n"
    sites = report_of(tmp_path, saved(text), name="my script ü.py").process["call_sites"]
    assert {site["source"]: site["kernel_calls"] for site in sites if site["kernel_calls"]} == {
        "import gpu; gpu.launch()": 1,
        "gpu.launch(count=2)  # é": 2,
    }


def test_a_script_that_was_edited_during_the_run_has_lines_but_no_text(tmp_path):
    script = """
        import time; time.sleep(0.05)
        open("edited.py", "w").write("def f(gpu):\\n    gpu.launch()"); import edited
        open("edited.py", "w").write("\\nsomething else"); edited.f(gpu)
        """
    sites = report_of(tmp_path, script).process["call_sites"]
    (site,) = (site for site in sites if site["kernel_calls"])
    assert (site["line"], site["function"], site["source"]) == (2, "f", None)
