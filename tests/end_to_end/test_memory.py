"""--memory, over the stand-in. Addresses and sizes in the steps are megabytes."""

import csv

import pytest

from stand_in import APP, WINDOWS_ONLY, checked, profile, run
from with_memory import FREE, MALLOC, MB, followed, megabytes, run_with_allocators
from with_stacks import loads_the_library

LEAK = f"""
    for frame in range(12):
        gpu.do("{MALLOC} 1 64")
        gpu.do(f"{MALLOC} {{100 + 32 * frame}} 32")
        gpu.launch("fill"); gpu.launch("blur")
        gpu.do("{FREE} 1")
    gpu.do("{MALLOC} 0 400000")
"""
TORCH = """
    import allocators
    torch = allocators.Torch()
    torch.reserve(1000, 1000)
"""


def memory_of(*steps, options=(), env=None):
    report = profile(*steps, options=("--memory", *options), env=env)
    return report, report.process["memory"]


def total(rows):
    return sum(row["bytes"] for row in rows) / MB


def message(report, code):
    (text,) = (each["message"] for each in report.document["warnings"] if each["code"] == code)
    return text


@loads_the_library
def test_a_leak_has_exact_figures_live_and_saved(tmp_path):
    report, memory = followed(tmp_path, LEAK, "-o", "run")
    assert memory["peak_bytes"] == (12 * 32 + 64) * MB
    assert megabytes(memory["at_peak"]) == {4: 12 * 32, 3: 64}
    assert megabytes(memory["at_exit"]) == megabytes(memory["at_failure"]) == {4: 12 * 32}
    assert megabytes(memory["growing"], "bytes_per_step") == {4: 32}
    assert [(row["line"], row["frees"], row["from"]) for row in memory["churn"]] == [
        (3, 12, "driver")
    ]
    assert megabytes(memory["failed"]) == {7: 400000}
    assert memory["failed"][0]["cause"] == "large_request"
    assert "391GB was refused at script.py:7" in message(report, "out_of_memory")
    saved = ("--memory", "-i", tmp_path / "run")
    assert checked(run("--json", *saved)).process["memory"] == memory
    assert checked(run("--json", "--steady", *saved)).process["memory"] == memory
    rows = list(csv.reader(run("--csv", *saved).stderr.splitlines()))
    assert ["384.000000", "12"] in [row[1:3] for row in rows]
    text = run(*saved).stderr
    assert "GPU activities" not in text
    assert "384.00MB        12  script.py:4  gpu.do(" in text


@loads_the_library
@pytest.mark.parametrize(
    ("size", "per_step"),
    [
        ("8 * (step // 4 + 1)", pytest.approx(2, 0.25)),
        ("8 + 100 * max(step - 20, 0)", 100),
        ("100 + 32 * step + 50 * (step * 7 % 5)", pytest.approx(32, 0.25)),
        ("1 + step + 1200 * (step > 6)", 1),
        ("8 * min(step + 1, 6)", None),
        ("8 * (step % 10 + 1)", None),
        ("8 + 8 * (step * 7 % 5)", None),
    ],
    ids=["now and then", "late", "amid noise", "one jump", "a cache", "sawtooth", "varying shapes"],
)
def test_only_what_goes_on_rising_is_growth(tmp_path, size, per_step):
    script = f"""
        for step in range(30):
            gpu.do("{FREE} 1")
            gpu.do(f"{MALLOC} 1 {{{size}}}")
            gpu.launch("fill"); gpu.launch("blur")
    """
    assert megabytes(followed(tmp_path, script)[1]["growing"], "bytes_per_step").get(4) == per_step


@loads_the_library
def test_a_leak_is_judged_as_it_was_at_the_refusal_over_all_its_lines(tmp_path):
    def lines(count, indent, call):
        return "".join(f"{indent}torch.take({call.format(n)})\n" for n in range(count))

    step = "        gpu.launch('a'); gpu.launch('b')\n"
    script = TORCH + lines(6, " " * 4, "1000 + {}, 70") + "    for n in range(8):\n"
    script += lines(9, " " * 8, "1100 + 20 * n + {}, 8") + step + "    torch.take(0, 50)\n"
    script += "    for n in range(8):\n" + lines(9, " " * 8, "1100 + 20 * n + {}, -8") + step
    report, memory = followed(tmp_path, script)
    assert (memory["failed"][0]["cause"], len(memory["growing"])) == ("leak", 9)
    assert "9 lines have grown by" in message(report, "out_of_memory")


@loads_the_library
def test_a_full_gpu_mentions_what_would_have_made_room_and_what_was_not_measured(tmp_path):
    report, _ = followed(tmp_path, f"{TORCH}    torch.take(1000, 950); torch.take(0, 20)")
    assert "would have fitted but for fragmentation: 50.0MB" in message(report, "out_of_memory")
    assert "A leak is not ruled out: 950MB" in message(report, "out_of_memory")


@loads_the_library
def test_a_cache_is_blamed_for_a_request_that_bypasses_it(tmp_path):
    _, memory = followed(tmp_path, f"{TORCH}    torch.take(1000, 9); gpu.do('{MALLOC} 0 81000')")
    assert memory["failed"][0]["cause"] == "cache"


def test_a_free_that_fails_frees_nothing():
    _, memory = memory_of(f"{MALLOC} 1 16", "give-wrongly cudaFreeHost/cuMemFreeHost 1")
    assert total(memory["at_exit"]) == 16


@loads_the_library
def test_growth_is_seen_when_the_host_is_far_ahead(tmp_path):
    script = LEAK.replace('"blur"', '"blur", 1, 10**8')
    assert megabytes(followed(tmp_path, script)[1]["growing"], "bytes_per_step") == {4: 32}


@loads_the_library
def test_pytorchs_tensors_are_seen_inside_its_segments(tmp_path):
    script = """
        torch.take(1000, 100)
        torch.take(1100, 300)
        allocators.Pool("libcublas.so").reserve(5000, 20)
        torch.give(1100, 300)
        torch.reserve(0, 2000)
        torch.reserve(2000, 200); torch.take(2000, 200)
        print(torch.library.reports_received())
    """
    report, memory = followed(tmp_path, TORCH + script.replace("\n    ", "\n")[1:])
    (gpu,) = memory["gpus"]
    parts = [gpu[f"{key}_bytes"] / MB for key in ("tensor", "direct", "library", "cached")]
    assert parts == [400, 0, 20, 600]
    assert gpu["peak_reserved_bytes"] == 1220 * MB
    assert megabytes(memory["at_peak"]) == {6: 300, 5: 100, 7: 20}
    assert memory["failed"] == [], "it tried again, and succeeded"
    assert report.output == ["4"], "its own profiler still gets them"


@loads_the_library
@pytest.mark.parametrize(
    ("before", "size", "cause"),
    [
        ("torch.take(1000, 400)", 500, "fragmentation"),
        ("torch.take(1000, 990)", 500, "full"),
        ("torch.take(1000, 990)", 5000, "large_request"),
        ("for n in range(9): torch.take(1000 + n, 110); gpu.launch(); gpu.launch('b')", 50, "leak"),
    ],
)
def test_a_frameworks_own_refusal_has_its_cause(tmp_path, before, size, cause):
    report, memory = followed(tmp_path, f"{TORCH}    {before}\n    torch.take(0, {size})")
    assert [(row["line"], row["bytes"], row["cause"]) for row in memory["failed"]] == [
        (6, size * MB, cause)
    ]
    assert "set_per_process_memory_fraction" in message(report, "out_of_memory")


def test_another_process_is_blamed():
    _, memory = memory_of(f"{MALLOC} 1 1024", f"{MALLOC} 0 20000", env={"STAND_IN_USED_GB": 70})
    (gpu,) = memory["gpus"]
    assert (gpu["used_bytes"], gpu["other_process_bytes"]) == (70 << 30, None)
    assert memory["failed"][0]["cause"] == "other_process"


@loads_the_library
def test_cupys_arrays_are_seen_in_the_main_thread_and_in_new_ones(tmp_path):
    script = """
        import allocators, threading
        cupy = allocators.CuPy()
        cupy.reserve(100, 8)
        cupy.reserve(200, 64); cupy.take(200, 64)
        cupy.give(200, 64)
        thread = threading.Thread(target=lambda: cupy.take(200, 16))
        thread.start(); thread.join()
        cupy.give(100, 8)
        cupy.take(100, 2)
    """
    report, memory = followed(tmp_path, script)
    assert megabytes(memory["at_peak"]) == {5: 64, 4: 8}
    assert megabytes(memory["at_exit"]) == {7: 16, 10: 2}
    assert "memory_pool" not in report.warnings
    assert "Other Python threads" not in report.stderr


@loads_the_library
def test_threads_from_before_cupys_first_array_are_mentioned(tmp_path):
    script = """
        import allocators, threading, time
        threading.Thread(target=time.sleep, args=[60], daemon=True).start()
        allocators.CuPy().reserve(100, 8)
    """
    assert "Other Python threads were running" in followed(tmp_path, script)[0].stderr


@loads_the_library
@pytest.mark.parametrize(("pool", "name"), [("jax", "JAX"), ("Torch", "PyTorch")])
def test_a_pool_that_reports_nothing_is_one_block_and_is_named(tmp_path, pool, name):
    report, memory = followed(tmp_path, f"\nimport allocators; allocators.{pool}().reserve(1, 500)")
    assert megabytes(memory["at_peak"]) == {2: 500}
    assert message(report, "memory_pool").startswith(f"{name}'s allocator took 500MB in 1 block")


@loads_the_library
@pytest.mark.parametrize("fault", ["torch.total += 512", "torch.take(1000, 8)"])
def test_records_that_do_not_add_up_fail_strict(tmp_path, fault):
    script = f"{TORCH}    {fault}\n    torch.take(1000, 8)"
    result = run_with_allocators(tmp_path, script, "--json", "--memory", "--strict")
    assert (result.returncode, "memory_limited" in checked(result).warnings) == (30, True)


def test_the_switch_of_allocators_reaches_the_program():
    words = ("--async-allocator", "sh", "-c", "echo $XLA_PYTHON_CLIENT_ALLOCATOR")
    assert run("--memory", *words).stdout == "cuda_async\n"
    assert "--async-allocator needs --memory" in run(*words).stderr


@pytest.mark.parametrize(
    ("steps", "left"),
    [
        (["give cuMemRelease 7"], 6),
        (["give cuMemUnmap 100 6"], 6),
        (["give cuMemRelease 7", "give cuMemUnmap 90 20"], 0),
        (["give cuMemUnmap 100 6", "give cuMemRelease 7"], 0),
    ],
)
def test_virtual_memory_lasts_until_it_is_released_and_unmapped(steps, left):
    _, memory = memory_of("take cuMemCreate 7 6", "map 100 7", *steps)
    assert (memory["peak_bytes"], total(memory["at_exit"])) == (6 * MB, left)


def test_kinds_of_memory_are_apart():
    steps = ["take cuMemHostAlloc 1 2", "take cuMemAllocManaged 9 3", "take-array 512 512 0 32 2"]
    _, memory = memory_of(*steps, "take cuMemAllocAsync 20 7")
    assert [total(memory[key]) for key in ("pinned", "managed", "at_peak")] == [2, 3, 4 + 1 + 7]
    assert "memory_limited" in memory_of("take-array 512 512 0 176 1")[0].warnings


def test_a_reset_ends_its_blocks_but_is_no_free():
    again = [f"{MALLOC} 1 16", "tick", "destroy-context"]
    report, memory = memory_of("take cuMemAllocAsync 50 1", *again, *again)
    assert (memory["peak_bytes"], total(memory["at_exit"])) == (17 * MB, 33)
    assert report.complete


def test_blocks_count_outside_the_windows_and_whichever_thread_frees_them():
    steps = [f"{MALLOC} 1 16", f"{MALLOC} 20 4", f"threads 1 {FREE} 1", f"{MALLOC} 1 2"]
    _, memory = memory_of(*steps, options=WINDOWS_ONLY)
    assert (memory["peak_bytes"], total(memory["at_exit"])) == (20 * MB, 6)


@pytest.mark.parametrize(
    ("options", "ending"), [((), ["sleep 100", "raise 9"]), (("--duration", "0.1"), ["sleep 400"])]
)
def test_a_run_that_is_cut_short_says_that_its_blocks_were_only_live(options, ending):
    report, memory = memory_of(f"{MALLOC} 1 16", f"{MALLOC} 0 99999", *ending, options=options)
    assert (total(memory["at_failure"]), total(memory["failed"])) == (16, 99999)
    assert "was only live" in report.stderr


def test_without_the_flag_a_failure_has_its_size_and_names_it():
    report = profile(f"{MALLOC} 0 2048")
    assert report.document["warnings"][0]["bytes"] == 2048 * MB
    assert "for 2.00GB. Memory ran out: --memory" in report.stderr
    assert "memory" not in report.process


def test_a_merge_has_each_ranks_peak():
    script = f'for n in 1 2; do RANK=$n "$0" init "{MALLOC} 1 ${{n}}0"; done'
    merged = checked(run("--json", "--memory", "--merge", "sh", "-c", script, APP))
    memory = merged.document["merged"]["memory"]
    peaks = [(gpu["process"], gpu["peak_bytes"] / MB) for gpu in memory["gpus"]]
    assert peaks == [("rank 2", 20), ("rank 1", 10)]
    assert (memory["peak_bytes"], total(memory["at_peak"])) == (20 * MB, 20)
    assert run("--memory", "--merge", "sh", "-c", script, APP).stderr.count("Peak memory:") == 1


def test_cuptis_records_give_what_they_allow(tmp_path):
    def saved(name, *options):
        profile("allocate 4096", f"{MALLOC} 0 9", options=("-o", tmp_path / name, *options))
        return checked(run("--json", "--memory", "-i", tmp_path / name))

    memory = saved("records", "--track-memory-allocations", "on").process["memory"]
    assert (memory["peak_bytes"], memory["gpus"][0]["tensor_bytes"]) == (4096, None)
    assert (memory["at_peak"][0]["function"], total(memory["failed"])) == ("[blocks of 4.00KB]", 9)
    without = saved("nothing")
    assert ("no_memory" in without.warnings, "memory" in without.process) == (True, False)
