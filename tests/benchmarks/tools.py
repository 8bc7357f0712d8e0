"""The ways to run a program: bare, under gprof-lite, under its peers, and at CUPTI's floor."""

import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GPROF_LITE_BUILD", ROOT / "build")).resolve()
GPROF_LITE = BUILD / "bin/gprof-lite"
TESTING = BUILD / "testing"
SESSION = f"gprof-lite-benchmark-{os.getpid()}"


def find_nsys():
    inside_ncu = Path("/opt/nvidia/nsight-compute").glob("*/host/target-linux-*/nsys")
    found = os.getenv("NSYS") or shutil.which("nsys") or max(inside_ncu, default=None)
    if not found:
        raise SystemExit("error: no nsys. Put it on PATH, or set NSYS.")
    return found


def nsys(output, *options, samples=False):
    like_for_like = ["-t", "cuda", "--cpuctxsw=none", "--cuda-graph-trace=node"]
    like_for_like += ["-s", "process-tree" if samples else "none"]
    return [find_nsys(), "profile", *like_for_like, "-f", "true", "-o", output, *options]


def cancel_nsys():
    """Spares it the making of a report that nobody reads."""
    subprocess.run(
        [find_nsys(), "cancel", f"--session={SESSION}"],
        capture_output=True,
        check=False,
        timeout=60,
    )


def floor(words):
    return ["env", f"CUDA_INJECTION64_PATH={TESTING / 'libfloor.so'}", f"FLOOR={words}"]


def ours(*options):
    return [GPROF_LITE, *options]


def command(tool, program, folder):
    """The program under that tool, which may write into the folder."""
    tool = tool.partition(" #")[0].removesuffix(" again")
    if tool in ("torch.profiler", "torch.profiler with stacks", "torch's history", "proton"):
        return [*program, tool]
    if tool == "baseline":
        return [os.environ["GPROF_LITE_BASELINE"], "--strict", *program]
    if tool == "nsys":
        return [*nsys(folder / "nsys", f"--session-new={SESSION}"), *program]
    if tool == "nsys backtraces":
        options = ["--cudabacktrace=kernel:0", f"--session-new={SESSION}"]
        return [*nsys(folder / "nsys", *options, samples=True), *program]
    before = {
        "bare": [],
        "gprof-lite": ours("--strict"),
        "stacks": ours("--strict", "--stacks"),
        "memory": ours("--strict", "--memory"),
        "advise": ours("--strict", "--advise"),
        "api none": ours("--strict", "--profile-api-trace", "none"),
        "whole graphs": ours("--strict", "--graph-trace", "graph"),
        "before Start": ours("--profile-from-start", "off"),
        "before --delay": ours("--delay", "3600"),
        "after --duration": ours("--duration", "0.5"),
        "continuous": ours("--continuous"),
        "continuous x20": ours("--overhead-budget", "10"),
        "stacks x20": ours("--overhead-budget", "10", "--stacks"),
        "floor": floor("activities"),
        "floor + launches": floor("activities launches"),
        "floor + calls": floor("activities calls"),
        "floor, stopped": floor("activities once"),
        "subscribed": floor("subscribe"),
    }
    return [*(before[tool]), *program]
