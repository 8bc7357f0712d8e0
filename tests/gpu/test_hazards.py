"""Programs that CUPTI by itself would report wrongly, or that it would harm."""

import re
import subprocess
import sys
import time

import pytest

from harness import BUILD, ROOT, Report, run
from on_gpu import COUNTED, PROGRAMS, WINDOWS_ONLY, count, needs, profile

DEVICE_CALLS = BUILD / "testing/device_calls"
SEVERAL_PASSES = ("-m", "inst_executed,flop_count_sp,gld_efficiency,dram_read_bytes")
ONE_PASS = ("-m", "inst_executed")


def launches_counted(report):
    kernels = report.process["kernels"]
    return {row["name"]: row["metrics"]["inst_executed"]["launches"] for row in kernels}


@pytest.mark.parametrize("how", ["plain", "library", "child", "update", "node"])
def test_kernels_in_graphs_keep_their_names_when_modules_are_unloaded(how):
    report = profile(sys.executable, PROGRAMS / "reload_in_graphs.py", how)
    names = ["first"] if how == "child" else ["first", "second"]
    assert report.calls("kernels") == {f"{name}_{n:02}": 1 for name in names for n in range(20)}


def test_a_kernel_that_launches_kernels_is_named():
    assert profile(DEVICE_CALLS).output == ["count 5"]
    report = profile(DEVICE_CALLS, "parent", warnings=["child_kernels"])
    assert (report.output, report.complete) == (["count 6"], False)
    assert "The kernel parent" in report.stderr


def test_the_devices_heap_is_not_replayed():
    report = count(*SEVERAL_PASSES, DEVICE_CALLS)
    assert (report.output, report.complete) == (["count 5"], False)
    assert launches_counted(report) == {"take": 0, "make": 0, "drop": 0, "plain": 1}
    report = count(*ONE_PASS, DEVICE_CALLS)
    assert (report.output, report.complete) == (["count 5"], True), report.stderr
    assert launches_counted(report) == {"take": 4, "make": 1, "drop": 1, "plain": 1}
    take = report.row("kernels", "take")["metrics"]["inst_executed"]
    print(take)
    assert 500 < take["min"] <= take["max"] < 20 * take["min"]


def test_a_small_stack_is_enough_or_is_named():
    one, several = (count(*each, COUNTED, "small-stacks") for each in (ONE_PASS, SEVERAL_PASSES))
    assert (one.output, launches_counted(one)) == (["count 18"], {"count_up": 18})
    assert several.output == ["count 18"]
    assert 2 <= launches_counted(several)["count_up"] < 18
    assert "stack is too small" in several.stderr


def test_one_pass_saves_no_memory_and_more_say_how_much_they_save():
    def timed(metrics):
        start = time.monotonic()
        report = count("-t", "60", *metrics, COUNTED, "reserves")
        print(f"{metrics[1]}: {time.monotonic() - start:.1f} s, {report.output}")
        assert (report.output[0], launches_counted(report)) == ("count 5", {"count_up": 5})
        return report

    assert "saves and restores" not in timed(ONE_PASS).stderr
    several = timed(SEVERAL_PASSES).stderr
    assert re.search(r"saves and restores .* up to [\d.]+ ?GB", several)
    assert "has run for" not in several


def test_one_pass_counts_what_several_do():
    words = ("--print-gpu-trace", COUNTED, "hundred")
    one, several = (count(*each, *words) for each in (ONE_PASS, SEVERAL_PASSES))
    keys = ("name", "grid", "block", "registers_per_thread", "device", "context", "stream")
    launches = [
        [[event[key] for key in keys] for event in report.process["events"] if "grid" in event]
        for report in (one, several)
    ]
    assert launches[0] == launches[1]
    print([report.row("kernels", "count_up")["avg_ns"] for report in (one, several)])
    totals = [r.row("kernels", "count_up")["metrics"]["inst_executed"] for r in (one, several)]
    assert totals[0] == totals[1]
    assert (totals[0]["launches"], one.output) == (100, several.output)


@needs("torch")
def test_a_range_around_backward_owns_autograds_work(tmp_path):
    saved = tmp_path / "run.nvvp"
    words = ("--json", "-o", saved, *WINDOWS_ONLY, sys.executable, PROGRAMS / "backward.py")
    for report in Report(run(*words)), Report(run("--json", "-i", saved)):
        assert report.complete, report.stderr
        own, inferred = report.work_in_ranges(), report.inferred_work()
        print(own, inferred)
        assert set(inferred) == {"step", "backward"}
        assert inferred["step"] == inferred["backward"] >= 100
        assert own["step"] + inferred["step"] == sum(report.calls("kernels").values())
    assert 'Inferred for "backward"' in run("-i", saved).stderr


@needs("triton")
def test_a_script_that_starts_proton_runs(tmp_path):
    script = (
        "import torch, triton.profiler as proton; x = torch.ones(8, device='cuda'); "
        "proton.start('inside'); x.add_(1); proton.finalize(); print('done')"
    )
    report = Report(run("--json", sys.executable, "-c", script, cwd=tmp_path))
    assert (report.status, report.output, report.complete) == (0, ["done"], True)
    assert "proton_conflict" in report.warnings


@needs("torch")
def test_the_workers_of_torch_compile_leave_no_report_or_profile(tmp_path):
    words = ("-o", tmp_path / "run.nvvp", sys.executable, PROGRAMS / "stacks.py", "torch_compile")
    report = Report(run("--json", *words, env={"TORCHINDUCTOR_CACHE_DIR": tmp_path / "cache"}))
    print(report.warnings)
    assert (report.complete, len(report.document["processes"])) == (True, 1)
    assert [path.name for path in tmp_path.glob("*.nvvp")] == ["run.nvvp"]


@needs("torch")
def test_the_manuals_way_to_load_a_matrix_product_into_pytorch_works(tmp_path):
    record = (
        "import torch; x = torch.ones(512, 512, device='cuda'); x @ x\n"
        "with torch.cuda.profiler.profile(), torch.autograd.profiler.emit_nvtx():\n"
        "    x @ x; torch.cuda.synchronize()"
    )
    run(*WINDOWS_ONLY, "-o", tmp_path / "run.nvvp", sys.executable, "-c", record).check_returncode()
    manual = (ROOT / "docs/profiles.md").read_text()
    (recipe,) = (
        code for code in re.findall(r"(?s)```python\n(.*?)```", manual) if "load_nv" in code
    )
    script = f"{recipe}print([e.name for e in events if e.kernels])"
    assert "aten::mm" in subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path, text=True
    )
