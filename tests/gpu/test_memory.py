"""--memory on real allocators."""

import subprocess
import sys

import pytest

from harness import BUILD, Report, run
from on_gpu import PROGRAMS, WINDOWS_ONLY, needs

MB = 1 << 20
NATIVE = BUILD / "testing/memory"
SCRIPT = (sys.executable, PROGRAMS / "memory.py")


def follow(*words, **options):
    report = Report(run("--json", "--memory", *map(str, words), **options))
    assert "memory_limited" not in report.warnings, report.stderr
    return report, report.process["memory"]


def by_comment(rows, key="bytes"):
    comments = ((row["source"] or "").replace("# ", "// ").partition("// ")[2] for row in rows)
    return {comment: row[key] for comment, row in zip(comments, rows) if comment}


@pytest.mark.parametrize("options", [(), WINDOWS_ONLY, ("--trace", "gpu")])
def test_a_leak_in_cuda_is_exact_whatever_is_traced(options):
    _, memory = follow(*options, NATIVE, "leak")
    assert memory["peak_bytes"] == (20 * 32 + 64) * MB
    assert by_comment(memory["at_exit"]) == {"scratch": 20 * 32 * MB}
    assert by_comment(memory["churn"], "frees") == {"input": 20}
    assert by_comment(memory["failed"]) == {"huge": MB * MB}
    assert by_comment(memory["failed"], "cause") == {"huge": "large_request"}
    if not options:
        assert by_comment(memory["growing"], "bytes_per_step") == {"scratch": 32 * MB}


def test_without_the_flag_a_failure_has_its_size():
    (warning,) = Report(run("--json", NATIVE, "leak")).document["warnings"]
    assert (warning["bytes"], "--memory" in warning["message"]) == (MB * MB, True)


def test_every_way_to_allocate_is_seen_and_the_parts_make_up_the_gpu():
    report, memory = follow(NATIVE, "every-way")
    kept = {"pitched": 2, "volume": 3, "mipmap": 5, "mapped": 6, "async": 7, "pool": 8}
    at_peak = {**kept, "array": 4, "plain": 10, "graph": 64}
    assert by_comment(memory["at_peak"]) == {name: size * MB for name, size in at_peak.items()}
    assert by_comment(memory["at_exit"]) == {name: size * MB for name, size in kept.items()}
    assert by_comment(memory["pinned"]) == {"pinned": 9 * MB, "registered": MB}
    assert by_comment(memory["managed"]) == {"managed": 2 * MB}
    (gpu,) = memory["gpus"]
    assert gpu["cached_bytes"] > 0
    assert gpu["used_bytes"] == pytest.approx(int(report.output[0]), abs=4 * MB)


def test_a_reset_ends_the_blocks_but_does_not_count_as_freeing_them():
    _, memory = follow(NATIVE, "reset")
    assert memory["peak_bytes"] == 16 * MB
    assert by_comment(memory["at_exit"]) == {"before a reset": 48 * MB}


def test_a_killed_process_has_its_refusal_and_its_holders():
    report, memory = follow(NATIVE, "killed")
    assert not report.complete
    assert by_comment(memory["failed"]) == {"fatal": MB * MB}
    assert by_comment(memory["at_failure"]) == {"before the end": 16 * MB}


def test_another_process_is_blamed():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([NATIVE, "take-most"], **pipes) as other:
        assert other.stdout.readline() == b"0\n"
        _, memory = follow(NATIVE, "take-most", input="")
    assert by_comment(memory["failed"], "cause") == {"most": "other_process"}


@needs("torch")
@pytest.mark.parametrize("settings", ["", "expandable_segments:True"])
def test_a_leak_in_pytorch_is_diagnosed_from_its_own_allocator(settings):
    report, memory = follow(*SCRIPT, "torch_leak", env={"PYTORCH_CUDA_ALLOC_CONF": settings})
    (gpu,) = memory["gpus"]
    assert gpu["peak_tensor_bytes"] == int(report.output[0])
    assert gpu["tensor_bytes"] + gpu["cached_bytes"] <= 2048 * MB
    assert gpu["direct_bytes"] < 8 * MB
    assert next(iter(by_comment(memory["at_failure"]))) == "leak"
    assert by_comment(memory["growing"], "bytes_per_step")["leak"] == pytest.approx(64 * MB, 0.01)
    assert [row["cause"] for row in memory["failed"]] == ["leak"]
    assert "set_per_process_memory_fraction" in report.stderr


@needs("torch")
def test_fragmentation_in_pytorch_is_diagnosed():
    _, memory = follow(*SCRIPT, "torch_fragments")
    assert by_comment(memory["failed"], "cause") == {"whole": "fragmentation"}
    assert by_comment(memory["at_failure"]) == {"parts": 768 * MB}


@needs("torch")
def test_pytorchs_graphs_and_its_own_memory_tools_still_work():
    report, memory = follow(*SCRIPT, "torch_graph")
    assert (report.status, report.output[-1]) == (0, f"1 {4 * MB}"), report.stderr
    assert by_comment(memory["at_peak"])["captured"] == 32 * MB


@needs("cupy")
def test_a_leak_in_cupy_is_diagnosed():
    report, memory = follow(*SCRIPT, "cupy_leak")
    assert by_comment(memory["growing"], "bytes_per_step") == {"leak": 8 * MB}
    assert [row["cause"] for row in memory["failed"]] == ["leak"]
    assert memory["peak_bytes"] == 512 * MB
    assert "memory_pool" not in report.warnings


@needs("cupy")
def test_cupy_is_followed_in_new_threads():
    _, memory = follow(*SCRIPT, "cupy_threads")
    assert by_comment(memory["at_peak"]) == {"in a thread": 8 * MB}
    assert by_comment(memory["at_exit"]) == {}


@needs("jax")
def test_jax_has_its_pool_as_one_block_or_else_each_buffer():
    small = {"XLA_PYTHON_CLIENT_MEM_FRACTION": "0.02", "XLA_PYTHON_CLIENT_PREALLOCATE": "true"}
    report, memory = follow(*SCRIPT, "jax_buffers", env=small)
    (gpu,) = memory["gpus"]
    assert "memory_pool" in report.warnings
    assert gpu["direct_bytes"] == pytest.approx(0.02 * gpu["capacity_bytes"], 0.01)
    report, memory = follow("--async-allocator", *SCRIPT, "jax_buffers")
    assert "memory_pool" not in report.warnings
    assert by_comment(memory["at_peak"])["buffers"] == pytest.approx(128 * MB, 0.01)
