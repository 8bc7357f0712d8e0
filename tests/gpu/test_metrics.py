"""Hardware counters of the kernels in programs/counters/known_kernels.cu, against what each does.

They need the GPU to themselves. The figures for rates are those of an A100, H100 or H200.
"""

import csv
import re
import shutil
import subprocess

import pytest

from harness import run
from on_gpu import COUNTED, count

THREADS = 8192 * 256
WARPS = THREADS // 32
ROUNDS = 1024
FLOATS = 1 << 28
SECTORS = FLOATS * 4 // 32
NO_RATIO = "it is a ratio whose denominator is 0 for this kernel"


def listed(option):
    return re.findall(r"(?m)^ *(\w+):  (.*)$", run(option).stdout)


@pytest.fixture(scope="module")
def kernels():
    report = count("-m", "all", "-e", "all", "--roofline", COUNTED, "known")
    assert report.complete
    return {row["name"]: row for row in report.process["kernels"]}


@pytest.fixture(scope="module")
def metric(kernels):
    return lambda kernel, name: kernels[kernel]["metrics"][name]["avg"]


@pytest.fixture(scope="module")
def card():
    """Its multiprocessors, and the warps that one holds."""
    names = [
        "sm__cycles_elapsed.sum",
        "sm__cycles_elapsed.avg",
        "sm__warps_active.avg.peak_sustained",
    ]
    report = count("--kernels", ":::1", "-m", ",".join(names), COUNTED, "spins")
    total, each, warps = (report.process["kernels"][0]["metrics"][name]["avg"] for name in names)
    return round(total / each), warps


def near(value, percent):
    return pytest.approx(value, rel=percent / 100)


def test_every_served_name_is_collected(kernels):
    for option, key in ("--query-metrics", "metrics"), ("--query-events", "event_counts"):
        names = [name for name, words in listed(option) if "ask for it alone" not in words]
        assert len(names) > 60
        for kernel in kernels.values():
            assert list(kernel[key]) == names
            assert {value["reason"] for value in kernel[key].values()} <= {None, NO_RATIO}
        for name in names:
            assert any(kernel[key][name]["launches"] == 1 for kernel in kernels.values()), name


def test_the_links_are_counted_apart():
    names = [name for name, words in listed("--query-metrics") if "ask for it alone" in words]
    row = count("-m", ",".join(names), COUNTED, "side-effects").row("kernels", "count_up")
    links = subprocess.run(["nvidia-smi", "nvlink", "-s"], capture_output=True, check=False)
    has_nvlink = b"GB/s" in links.stdout
    # One launch adds in pinned memory.
    assert row["metrics"]["pcie_total_data_received"]["max"] > 0
    for name in names:
        if name.startswith("nvlink") and not has_nvlink:
            assert row["metrics"][name]["avg"] is None
            assert row["metrics"][name]["reason"]
        else:
            assert row["metrics"][name]["reason"] in (None, NO_RATIO)

    mixed = count("-m", "ipc,pcie_total_data_received", COUNTED, "spins").process["kernels"][0]
    assert mixed["metrics"]["ipc"]["avg"] > 0
    assert "alone" in mixed["metrics"]["pcie_total_data_received"]["reason"]


@pytest.mark.parametrize(("kernel", "precision"), [("float_ops", "sp"), ("double_ops", "dp")])
def test_flop_counts_are_exact(metric, kernel, precision):
    each = THREADS * ROUNDS
    counts = [metric(kernel, f"flop_count_{precision}{op}") for op in ("_fma", "_add", "_mul", "")]
    assert counts == [2 * each, each, each, 6 * each]
    assert metric(kernel, "inst_fp_32" if precision == "sp" else "inst_fp_64") == 4 * each
    assert metric(kernel, "flop_count_dp" if precision == "sp" else "flop_count_sp") == 0
    # Half of its instructions are FMAs, so it can reach three quarters of the peak.
    assert 65 < metric(kernel, f"flop_{precision}_efficiency") <= 75


def test_other_arithmetic_is_counted(metric):
    # The compiler's own half-precision instructions come on top.
    assert metric("half_ops", "flop_count_hp") == near(4 * THREADS * ROUNDS, 0.5)
    assert metric("special_ops", "flop_count_sp_special") == THREADS * ROUNDS
    assert metric("tensor_ops", "flop_count_tensor") == WARPS * ROUNDS * 2 * 16**3
    assert metric("tensor_ops", "flop_count_sp") == metric("float_ops", "flop_count_tensor") == 0
    assert metric("tensor_ops", "tensor_efficiency") > 45


def test_occupancy_and_activity(metric, card):
    multiprocessors, warps = card
    assert metric("one_warp", "achieved_occupancy") == near(1 / warps, 1)
    assert metric("one_warp", "sm_efficiency") == near(100 / multiprocessors, 2)
    assert 0.85 < metric("float_ops", "achieved_occupancy") <= 1
    assert 95 < metric("float_ops", "sm_efficiency") <= 100


def test_ipc_is_for_a_whole_multiprocessor(metric):
    # An FMA waits four cycles for the one before it. Four schedulers issue one each a cycle.
    assert metric("one_warp", "ipc") == near(1 / 4, 5)
    assert metric("float_ops", "ipc") == near(4, 5)


def test_instruction_counts(metric):
    assert metric("float_ops", "inst_executed") == near(WARPS * ROUNDS * 4, 3)
    assert metric("float_ops", "inst_per_warp") == near(ROUNDS * 4, 3)
    assert metric("float_ops", "unique_warps_launched") == WARPS
    assert metric("coalesced", "inst_executed_global_loads") == FLOATS // 32
    assert metric("shared_spread", "inst_executed_shared_stores") == WARPS * ROUNDS // 4
    for kind in "global_atomics", "global_reductions", "shared_atomics":
        assert metric("atomics", f"inst_executed_{kind}") == WARPS


@pytest.mark.parametrize("way", ["gld", "gst"])
@pytest.mark.parametrize(("kernel", "used"), [("coalesced", 1), ("strided", 1 / 8)])
def test_global_efficiency_and_throughput(kernels, metric, way, kernel, used):
    seconds = kernels[kernel]["total_ns"] / 1e9
    assert metric(kernel, f"{way}_efficiency") == 100 * used
    assert metric(kernel, f"{way}_transactions") == SECTORS
    assert metric(kernel, f"{way}_transactions_per_request") == 4 / used
    assert metric(kernel, f"{way}_throughput") == near(FLOATS * 4 / seconds, 0.01)
    assert metric(kernel, f"{way}_requested_throughput") == near(FLOATS * 4 * used / seconds, 0.01)


@pytest.mark.parametrize("way", ["read", "write"])
def test_l2_and_dram_traffic(kernels, metric, way):
    rate = FLOATS * 4 / (kernels["coalesced"]["total_ns"] / 1e9)
    for kernel in "coalesced", "strided":
        assert metric(kernel, f"l2_{way}_transactions") == near(SECTORS, 0.1)
    assert metric("coalesced", f"l2_{way}_throughput") == near(rate, 0.1)
    # The L2 cache keeps some of what is written.
    assert metric("coalesced", f"dram_{way}_transactions") == near(SECTORS, 5)
    assert metric("coalesced", f"dram_{way}_bytes") == near(FLOATS * 4, 5)
    assert metric("coalesced", f"dram_{way}_throughput") == near(rate, 5)


def test_divergence(kernels, metric):
    assert metric("uniform", "branch_efficiency") == metric("coalesced", "branch_efficiency") == 100
    assert metric("uniform", "warp_execution_efficiency") == 100
    assert metric("divergent", "warp_execution_efficiency") == near(50, 3)
    # Each warp parts 16 times; how many other branches it has is up to the compiler.
    events = kernels["divergent"]["event_counts"]
    assert events["divergent_branch"]["total"] == 16 * WARPS
    together = 1 - 16 * WARPS / events["branch"]["total"]
    assert metric("divergent", "branch_efficiency") == near(100 * together, 0.001)


@pytest.mark.parametrize(("kernel", "passes"), [("shared_spread", 1), ("shared_conflicts", 4)])
def test_bank_conflicts(metric, kernel, passes):
    assert metric(kernel, "shared_efficiency") == near(100 / passes, 0.1)
    for way in "load", "store":
        assert metric(kernel, f"shared_{way}_transactions_per_request") == near(passes, 1)


def test_a_ratio_of_nothing_is_null(kernels):
    for kernel, name in ("shared_spread", "gld_efficiency"), ("coalesced", "shared_efficiency"):
        value = kernels[kernel]["metrics"][name]
        assert (value["avg"], value["reason"]) == (None, NO_RATIO)


def test_utilization_is_a_level(metric):
    assert metric("double_ops", "double_precision_fu_utilization") == 10
    assert metric("float_ops", "double_precision_fu_utilization") == 0
    assert metric("special_ops", "special_fu_utilization") == 10
    assert metric("shared_conflicts", "shared_utilization") == 10
    assert metric("coalesced", "dram_utilization") >= 6


def test_stalls_and_partitions_add_up(kernels):
    for kernel in kernels.values():
        stalls = [value["avg"] for name, value in kernel["metrics"].items() if "stall_" in name]
        assert sum(stalls) == near(100, 0.001), kernel["name"]
        halves = [kernel["event_counts"][f"fb_subp{n}_read_sectors"]["total"] for n in (0, 1)]
        assert sum(halves) == kernel["metrics"]["dram_read_transactions"]["total"]


def test_roofline_names_the_bound(kernels, card):
    for name in "float_ops", "double_ops", "half_ops", "tensor_ops":
        roofline = kernels[name]["roofline"]
        assert (roofline["bound"], roofline["percent_of_roof"] > 45) == ("compute", True), name
    copy, arithmetic = kernels["coalesced"]["roofline"], kernels["float_ops"]["roofline"]
    assert (copy["bound"], copy["flops_per_byte"]) == ("memory", 0)
    assert copy["bytes_per_second"] == near(8 * FLOATS / kernels["coalesced"]["total_ns"] * 1e9, 5)
    flops = 6 * THREADS * ROUNDS / kernels["float_ops"]["total_ns"] * 1e9
    assert arithmetic["flops_per_second"] == near(flops, 0.01)
    # 64 or 128 FMAs a cycle on each multiprocessor, at 1 to 3 GHz.
    assert 128e9 < arithmetic["peak_flops_per_second"] / card[0] < 768e9


def raw(operation):
    return f"smsp__sass_thread_inst_executed_op_{operation}_pred_on.sum"


# What NVIDIA gives as the successor of each, and the factor to nvprof's unit. For sm_efficiency,
# ipc and the L2 cache, docs/metrics.md says why they are others.
EXACT_IN_NCU = {
    "inst_executed": ("smsp__inst_executed.sum", 1),
    "inst_integer": (raw("integer"), 1),
    "inst_fp_32": (raw("fp32"), 1),
    "inst_fp_64": (raw("fp64"), 1),
    "flop_count_sp_fma": (raw("ffma"), 1),
    "flop_count_sp_add": (raw("fadd"), 1),
    "flop_count_sp_mul": (raw("fmul"), 1),
    "flop_count_dp_fma": (raw("dfma"), 1),
    "gld_transactions": ("l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum", 1),
    "gst_transactions": ("l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum", 1),
}
NEAR_IN_NCU = {
    "achieved_occupancy": ("sm__warps_active.avg.pct_of_peak_sustained_active", 0.01),
    "sm_efficiency": ("sm__cycles_active.avg.pct_of_peak_sustained_elapsed", 1),
    "ipc": ("sm__inst_executed.avg.per_cycle_active", 1),
    "branch_efficiency": ("smsp__sass_average_branch_targets_threads_uniform.pct", 1),
    "warp_execution_efficiency": ("smsp__thread_inst_executed_per_inst_executed.ratio", 100 / 32),
    "shared_efficiency": ("smsp__sass_average_data_bytes_per_wavefront_mem_shared.pct", 1),
    "gld_efficiency": ("smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct", 1),
    "gst_efficiency": ("smsp__sass_average_data_bytes_per_sector_mem_global_op_st.pct", 1),
    "gld_throughput": ("l1tex__t_bytes_pipe_lsu_mem_global_op_ld.sum.per_second", 1),
    "gst_throughput": ("l1tex__t_bytes_pipe_lsu_mem_global_op_st.sum.per_second", 1),
}
# In a kernel that moves a few megabytes, these depend on what the cache held before it.
TRAFFIC_IN_NCU = {
    "dram_read_bytes": ("dram__bytes_read.sum", 1),
    "dram_write_bytes": ("dram__bytes_write.sum", 1),
    "dram_read_throughput": ("dram__bytes_read.sum.per_second", 1),
    "dram_write_throughput": ("dram__bytes_write.sum.per_second", 1),
    "l2_read_transactions": ("lts__t_sectors_srcnode_gpc_op_read.sum", 1),
    "l2_write_transactions": ("lts__t_sectors_srcnode_gpc_op_write.sum", 1),
}


@pytest.mark.skipif(not shutil.which("ncu"), reason="no ncu")
def test_values_agree_with_ncu(kernels, metric):
    pairs = EXACT_IN_NCU | NEAR_IN_NCU | TRAFFIC_IN_NCU
    names = ",".join([*(modern for modern, _ in pairs.values()), "gpu__time_duration.sum"])
    flags = "--clock-control none --cache-control none --csv --print-units base --metrics"
    lines = subprocess.check_output(["ncu", *flags.split(), names, COUNTED, "known"], text=True)
    theirs = {
        (row["Kernel Name"], row["Metric Name"]): float(row["Metric Value"].replace(",", ""))
        for row in csv.DictReader(line for line in lines.splitlines() if line.startswith('"'))
    }
    differences = {}
    for kernel, row in kernels.items():
        for name, (modern, factor) in pairs.items():
            ours, expected = metric(kernel, name), theirs[kernel, modern] * factor
            is_long = row["total_ns"] > 100_000
            moves_much = kernel in ("coalesced", "strided")
            if name in EXACT_IN_NCU:
                assert ours == expected, (kernel, name)
            elif is_long and expected > 0 and (name in NEAR_IN_NCU or moves_much):
                differences[kernel, name] = abs(ours / expected - 1)
        if row["total_ns"] > 100_000:
            differences[kernel, "time"] = abs(
                row["total_ns"] / theirs[kernel, "gpu__time_duration.sum"] - 1
            )
    worst = sorted(differences.items(), key=lambda item: -item[1])
    print(f"{len(worst)} values; the farthest from ncu's: {worst[:3]}")
    assert len(worst) > 100
    assert worst[0][1] < 0.05, worst[:10]
