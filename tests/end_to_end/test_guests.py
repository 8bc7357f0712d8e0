"""Our libraries get along with whatever else is in the process and its environment."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from harness import BUILD, GPROF_LITE
from situations.cuda import ticks_of
from stand_in import APP, CUPTI, checked, profile, run

INJECTOR = BUILD / "lib/libgprof-lite-injector.so"
PRELOAD = BUILD / "lib/libgprof-lite-preload.so"
LIBRARY = BUILD / "testing/libstand_in_library.so"
# Does its arguments as steps, like stand_in_app.
PROGRAM = """
#include <stdexcept>
extern "C" int try_step(const char*);
int main(int count, char** steps) {
  for (int index = 1; index < count; ++index) try_step(steps[index]);
  try { throw std::runtime_error(""); } catch (const std::exception&) { return 0; }
}
"""
with_another_compiler = pytest.mark.unsanitized("a plain program loads our libraries")


def compile_to(output, source, *flags):
    words = [os.getenv("CXX", "g++"), "-x", "c++", "-", "-x", "none", "-o", output, *flags]
    if not shutil.which(words[0]):
        pytest.skip("no compiler on PATH")
    subprocess.run(words, input=source, encoding="utf-8", check=True)
    return output


def symbols(library, *options):
    return subprocess.check_output(["readelf", "--wide", *options, library], encoding="utf-8")


@with_another_compiler
@pytest.mark.parametrize("wrapper", [[], ["env", "ASAN_OPTIONS=detect_leaks=1"]])
def test_address_sanitizer(tmp_path, wrapper):
    program = compile_to(tmp_path / "app", PROGRAM, LIBRARY, "-fsanitize=address")
    words = ["--json", *wrapper, "setarch", "-R", program, "init", "ticks 3"]
    report = checked(run(*words, env={"STAND_IN_LEAK": 1}))
    assert (report.status, report.output, report.warnings) == (0, [], [])
    assert ticks_of(report) == [3]


@with_another_compiler
def test_own_cpp_runtime(tmp_path):
    program = compile_to(tmp_path / "app", PROGRAM, LIBRARY, "-static-libstdc++", "-static-libgcc")
    report = checked(run("--json", program, "init", "ticks 3"))
    assert (report.status, report.warnings, ticks_of(report)) == (0, [], [3])
    for library in (INJECTOR, PRELOAD):
        assert "libstdc++" not in symbols(library, "--dynamic")
        assert not re.search(r"\d _Z", symbols(library, "--dyn-syms"))


def test_the_users_preload_is_kept_and_comes_first():
    result = run("sh", "-c", "echo $LD_PRELOAD", env={"LD_PRELOAD": "libm.so.6"})
    assert result.stdout == f"libm.so.6:{PRELOAD}\n"
    result = run("--preload", "off", "sh", "-c", "echo $LD_PRELOAD", env={"LD_PRELOAD": None})
    assert result.stdout == "\n"


def test_a_process_without_cuda_keeps_its_signals_and_threads():
    words = ["grep", "-E", "^(Sig(Blk|Ign|Cgt)|Threads)", "/proc/self/status"]
    assert run(*words).stdout == subprocess.check_output(words, encoding="utf-8")


@pytest.mark.parametrize(("folder", "warnings"), [("my tools", []), ("a:b", ["cut_off"])])
def test_an_awkward_install_folder(tmp_path, folder, warnings):
    for part in ("bin", "lib"):
        shutil.copytree(BUILD / part, tmp_path / folder / part)
    launcher = tmp_path / folder / "bin" / GPROF_LITE.name
    report = checked(run("--json", APP, "init", "ticks 1", "end-by _exit", launcher=launcher))
    assert (report.status, report.output, report.warnings) == (7, [], warnings)


@with_another_compiler
def test_opencl_is_not_taken_for_cuda(tmp_path):
    source = """
    #include <dlfcn.h>
    #include <cstdlib>
    extern "C" int start() {
      void* library = dlopen(std::getenv("CUDA_INJECTION64_PATH"), RTLD_NOW);
      return reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"))() + 1;
    }
    """
    opencl = compile_to(tmp_path / "libnvidia-opencl.so.1", source, "-shared", "-fPIC", "-ldl")
    script = f'"$0" -c "import ctypes; ctypes.CDLL(\'{opencl}\').start()" && {APP} init "ticks 1"'
    report = checked(run("--json", "sh", "-c", script, sys.executable))
    assert (report.warnings, ticks_of(report)) == ([], [1])


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        ({"STAND_IN_DRIVER_VERSION": 12080}, "is for CUDA 13, and the driver stops at CUDA 12"),
        ({"STAND_IN_CUPTI_VERSION": 18}, "is older than CUDA 12"),
    ],
)
def test_cupti_mismatch(env, cause):
    report = profile("ticks 1", "print ran", env=env)
    assert (report.status, report.output, report.warnings) == (0, ["ran"], ["cupti_mismatch"])
    assert f"{CUPTI} {cause}" in report.stderr


def test_a_profiler_that_came_first_is_named():
    report = profile("ticks 1", "print ran", env={"STAND_IN_RIVAL": 1})
    assert (report.output, report.warnings) == (["ran"], ["cupti_failed"])
    assert "another profiler holds it" in report.stderr


def test_conditional_nodes_under_an_old_cupti():
    report = profile("build-graph loop", "run-graph", env={"STAND_IN_CUPTI_VERSION": 24})
    assert (report.warnings, report.complete) == (["graph_lower_bound"], False)


def test_a_process_on_another_host_says_that_it_is_left_out():
    elsewhere = ["env", "GPROF_LITE_HOST=elsewhere", "GPROF_LITE_SOCKET=/absent/socket"]
    result = run(*elsewhere, APP, "init", "ticks 1")
    assert (result.returncode, "Put it inside srun or mpirun" in result.stderr) == (0, True)


@pytest.mark.unsanitized("the sanitizer's runtime must come first")
@pytest.mark.parametrize(("given", "words"), [(None, "was switched off"), ("0", "error 39")])
def test_proton_is_switched_off_unless_the_user_says_otherwise(tmp_path, given, words):
    proton = shutil.copy(BUILD / "testing/libodd_clock.so", tmp_path / "libproton.so")
    report = profile("launch k 10 1", env={"LD_PRELOAD": proton, "TRITON_PROTON_DISABLE": given})
    assert (report.warnings, report.complete) == (["proton_conflict"], True)
    assert words in report.stderr
