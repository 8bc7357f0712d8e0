"""Names, values and tables, from the recorded counters of programs/counters/known_kernels.cu."""

import csv
import re

import pytest

import harness
import stand_in
from counting import count, launch, metrics, needs_range_profiler, run
from harness import BUILD, without_framing

pytestmark = needs_range_profiler

KERNELS = ["float_ops", "tensor_ops", "coalesced", "strided", "divergent", "one_warp"]
THREADS = 8192 * 256
TWO_GPUS = {"LD_LIBRARY_PATH": BUILD / "testing/doctor/driver", "STAND_IN_GPUS": "90 80"}


@pytest.fixture(scope="module")
def everything():
    return count(["-m", "all", "-e", "all", "--roofline"], *map(launch, KERNELS))


@pytest.mark.parametrize(
    ("kernel", "name", "value", "unit"),
    [
        ("float_ops", "flop_count_sp", 6 * 1024 * THREADS, "count"),
        ("tensor_ops", "flop_count_tensor", 1024 * THREADS // 32 * 2 * 16**3, "count"),
        ("one_warp", "achieved_occupancy", 1 / 64, "ratio"),
        ("one_warp", "sm_efficiency", 100 / 132, "percent"),
        ("float_ops", "ipc", 4, "ratio"),
        ("divergent", "warp_execution_efficiency", 50, "percent"),
        ("coalesced", "branch_efficiency", 100, "percent"),
        ("strided", "gld_efficiency", 12.5, "percent"),
        ("coalesced", "l2_read_transactions", 2**25, "count"),
        ("coalesced", "dram_read_bytes", 2**30, "bytes"),
        ("float_ops", "single_precision_fu_utilization", 10, "level"),
        ("float_ops", "double_precision_fu_utilization", 0, "level"),
    ],
)
def test_old_names_have_their_old_units(everything, kernel, name, value, unit):
    found = metrics(everything, kernel)[name]
    assert (found["avg"], found["unit"]) == (pytest.approx(value, rel=0.02), unit)


def test_a_throughput_is_bytes_a_second(everything):
    row = everything.row("kernels", "coalesced")
    assert row["metrics"]["gld_throughput"]["avg"] == pytest.approx(2**30 / row["total_ns"] * 1e9)


def test_partitions_add_up_to_the_total(everything):
    for row in everything.process["kernels"]:
        halves = [row["event_counts"][f"l2_subp{n}_total_read_sector_queries"] for n in (0, 1)]
        assert (
            sum(half["total"] for half in halves) == row["metrics"]["l2_read_transactions"]["total"]
        )


def listed(option, *before, env=None):
    result = harness.run(*before, option, env=env)
    assert result.returncode == 0
    return result.stdout


def test_all_is_every_listed_name_but_the_links(everything):
    for option, key in ("--query-metrics", "metrics"), ("--query-events", "event_counts"):
        text = listed(option, "--devices", "0", env=TWO_GPUS)
        lines = [line.split(":") for line in text.splitlines()[3:] if line]
        names = [name.strip() for name, words in lines if "ask for it alone" not in words]
        values = everything.row("kernels", "float_ops")[key]
        assert names == list(values)
        assert all(v["avg"] is not None or "ratio" in v["reason"] for v in values.values())


def test_the_list_has_a_heading_for_each_chosen_device():
    def devices(*before, env=TWO_GPUS):
        return re.findall(r"(?m)^Device (\d) \(.+\):$", listed("--query-metrics", *before, env=env))

    assert devices() == devices("--devices", "all") == ["0", "1"]
    assert devices("--devices", "1") == ["1"]
    assert harness.run("--devices", "2", "--query-events", env=TWO_GPUS).returncode == 5
    no_gpu = TWO_GPUS | {"STAND_IN_GPUS": ""}
    assert devices(env=no_gpu) == []
    assert "achieved_occupancy:" in listed("--query-metrics", env=no_gpu)


def test_a_missing_value_is_null_with_its_reason():
    reasons = {
        "shared_efficiency": "ratio",
        "l1_cache_global_hit_rate": "today's GPUs",
        "pcie_total_data_received": "alone",
        "dram__bytes_reed.sum": "Did you mean dram__bytes_read.sum?",
        "dram__bytes_read": "suffix",
    }
    report = count(["-m", "ipc", "-m", ",".join(reasons)], launch("coalesced"))
    for name, words in reasons.items():
        value = metrics(report, "coalesced")[name]
        assert [value[key] for key in ("min", "max", "avg", "total")] == [None] * 4
        assert words in value["reason"]
    assert report.warnings.count("counter_without_value") == len(reasons)
    assert report.complete


def test_with_nothing_that_can_be_counted_nothing_is_replayed():
    report = count(["-m", "alu_fu_utilization"], launch("k"))
    assert report.warnings == ["counters_failed"]
    assert report.calls("api_calls") == {"cudaLaunchKernel": 1}


def test_a_modern_name_keeps_its_value_and_dimension():
    names = "dram__bytes_read.sum,gpu__time_duration.sum,sm__inst_executed.avg.per_cycle_active"
    found = metrics(count(["-m", f"dram_read_bytes,{names}"], launch("coalesced")), "coalesced")
    assert found["dram__bytes_read.sum"] == found["dram_read_bytes"]
    assert found["gpu__time_duration.sum"]["unit"] == "nanosecond"
    assert 0 < found["sm__inst_executed.avg.per_cycle_active"]["avg"] < 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("-m achived_ocupancy", "Did you mean achieved_occupancy?"),
        ("-m GLD_EFFICIENCY", "Did you mean gld_efficiency?"),
        ("-m warps_launched", "give it to --events"),
        ("-e ipc", "give it to --metrics"),
        ("-m a__b;c", "--query-metrics"),
    ],
)
def test_a_wrong_name_is_told_first_and_the_program_still_runs(options, words):
    result = run(options.split(), launch("k"))
    assert words in result.stderr.splitlines()[0]
    assert "GPU activities" in result.stderr


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--kernels a:b", "CONTEXT:STREAM:NAME:INVOCATION"),
        ("--kernels :::(a", "regular expressions"),
        ("--devices first", "device numbers"),
        ("--query-metrics", "no program"),
    ],
)
def test_bad_options_are_refused(options, words):
    result = run([*options.split(), "-m", "ipc"], "print ran")
    assert (result.returncode, result.stdout) == (5, "")
    assert words in result.stderr


def test_the_roofline_names_the_bound_against_the_cards_peaks(everything):
    rooflines = {row["name"]: row["roofline"] for row in everything.process["kernels"]}
    bounds = {name: rooflines[name]["bound"] for name in ("float_ops", "tensor_ops", "coalesced")}
    assert bounds == {"float_ops": "compute", "tensor_ops": "compute", "coalesced": "memory"}
    # The H100's data sheet has 67 TFLOP/s and 3.35 TB/s.
    assert rooflines["float_ops"]["peak_flops_per_second"] == pytest.approx(67e12, rel=0.02)
    assert rooflines["coalesced"]["peak_bytes_per_second"] == pytest.approx(3.35e12, rel=0.02)
    assert rooflines["coalesced"]["flops_per_byte"] == 0
    assert rooflines["coalesced"]["peak_flops_per_second"] is None
    assert rooflines["one_warp"]["bound"] == "neither"


def test_the_summary_has_nvprofs_layout_and_no_timings():
    options = ["-m", "gld_efficiency,flop_count_sp,dram_utilization", "-e", "warps_launched"]
    assert without_framing(run(options, launch("strided", 2)).stderr) == (
        """\
======== Profiling result:
======== Event result:
Invocations                                Event Name         Min         Max         Avg       Total
Device "Stand-in GPU (0)"
    Kernel: strided
          2                            warps_launched     1048576     1048576     1048576     2097152

======== Metric result:
Invocations                               Metric Name                            Metric Description\
         Min         Max         Avg
Device "Stand-in GPU (0)"
    Kernel: strided
          2                            gld_efficiency                 Global Memory Load Efficiency\
      12.50%      12.50%      12.50%
          2                             flop_count_sp   Floating Point Operations(Single Precision)\
           0           0           0
          2                          dram_utilization                     Device Memory Utilization\
    Max (10)    Max (10)    Max (10)
"""  # noqa: E501
    )
    with_timings = run([*options, "-s"], launch("strided")).stderr
    assert re.search(r"Metric result:.*Trace result:.*GPU activities", with_timings, re.S)


def test_top_keeps_the_kernels_that_took_longest():
    text = run(["-m", "ipc", "--roofline", "--top", "2"], *map(launch, KERNELS)).stderr
    assert re.findall(r"Kernel: (\w+)", text) == ["one_warp", "strided"]
    assert "float_ops" not in text.partition("Profiling result")[2]
    assert "the counters of 4 kernels" in text


def test_names_stay_text_in_each_launchs_row():
    options = ["-m", "gld_efficiency,shared_efficiency", "--print-gpu-trace", "--csv"]
    text = run(options, launch('=a"b\x1b'), launch("strided")).stderr
    titles, units, *rows = csv.reader(line for line in text.splitlines() if line[:2] != "==")
    assert titles[3:] == ["Kernel", "Correlation_ID", "gld_efficiency", "shared_efficiency"]
    assert units[5:] == ["%", "%"]
    assert [(row[3], *row[5:]) for row in rows] == [
        ("'=a\"b?", "100.000000", "<INVALID>"),
        ("strided", "12.500000", "<INVALID>"),
    ]


def test_each_launchs_values_are_events_in_json():
    report = count(
        ["-m", "gld_efficiency,shared_efficiency", "--print-gpu-trace"], launch("strided")
    )
    kernel, first, second = (e for e in report.process["events"] if e["kind"] != "name")
    assert first["correlation"] == second["correlation"] == kernel["correlation"]
    assert (first["name"], first["value"], first["reason"]) == ("gld_efficiency", 12.5, None)
    assert (second["value"], "ratio" in second["reason"]) == (None, True)


@pytest.mark.parametrize(
    "view", ["", "--csv", "--print-gpu-trace", "-s", "--merge", "--filter ops"]
)
def test_a_saved_run_prints_as_it_did(tmp_path, view):
    options = ["-m", "all,dram__bytes_read.sum,nope__x.sum", "-e", "all", "--roofline"]
    steps = [*map(launch, KERNELS), "graph-of node"]
    run(["-o", tmp_path / "saved", *options], *steps).check_returncode()
    live = without_framing(run([*options, *view.split()], *steps).stderr)
    saved = stand_in.run("-i", tmp_path / "saved", *view.split()).stderr
    assert "Roofline result:" in live
    tables = re.compile(r"Profiling result:.*?(?=^=+ Warning|\Z)", re.S | re.M)
    assert tables.search(live)[0] == tables.search(saved)[0]


def test_saved_values_are_exact_and_give_a_roofline_on_request(tmp_path):
    live = count(["-o", tmp_path / "all", "-m", "all"], *map(launch, KERNELS))
    saved = stand_in.checked(stand_in.run("--json", "-i", tmp_path / "all"))
    assert saved.process == live.process
    assert "Roofline" not in stand_in.run("-i", tmp_path / "all").stderr
    assert "compute" in stand_in.run("-i", tmp_path / "all", "--roofline").stderr

    run(["-o", tmp_path / "one", "-m", "ipc"], launch("k"))
    assert "No roofline" in stand_in.run("-i", tmp_path / "one", "--roofline").stderr


def test_a_merge_has_the_counters_of_all_its_processes(tmp_path):
    files = [tmp_path / "one", tmp_path / "two"]
    for times, file in enumerate(files, 1):
        options = ["-o", file, "-m", "flop_count_sp", "--roofline"]
        run(options, launch("float_ops", times), launch("strided")).check_returncode()
    document = stand_in.checked(stand_in.run("--json", "--merge", "-i", *files)).document
    row = next(row for row in document["merged"]["kernels"] if row["name"] == "float_ops")
    assert row["metrics"]["flop_count_sp"]["total"] == 3 * 6 * 1024 * THREADS
    assert (row["roofline"]["launches"], row["roofline"]["bound"]) == (3, "compute")
    merged = stand_in.run("--merge", "-i", *files).stderr.partition("Merged result")[2]
    assert re.search(r"Kernel: float_ops\n +3 +flop_count_sp ", merged)
    assert re.search(r"Roofline result:.*\n +3 [^\n]* compute [^\n]* float_ops\n", merged, re.S)
