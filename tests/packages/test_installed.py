"""Each way of installing gives a profiler that works."""

import json
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from harness import BUILD, ROOT, WORKLOAD_COPIES
from packages import PROFILE, environment_with, package, pip_install
from stand_in import APP, RECORDINGS, checked, run

# The parts of the C library, which were files of their own before glibc 2.34.
GLIBC = re.compile(r"(libc|libm|libdl|libpthread|librt|ld-linux[-\w]*)\.so\.\d")


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tarball")
    subprocess.run(["tar", "-xf", package("*.tar.gz"), "-C", folder], check=True)
    (unpacked,) = folder.iterdir()
    return unpacked.rename(folder / "moved")


@pytest.fixture(scope="module")
def target(tmp_path_factory):
    folder = tmp_path_factory.mktemp("target")
    pip_install("--no-index", "--target", folder, package("*.whl"))
    return folder


@pytest.fixture(scope="module")
def git(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("git")
    log = environment_with(prefix, "--verbose", "--no-cache-dir", f"git+{ROOT.as_uri()}")
    assert re.search(r"(?m)CUDA's headers: [^;]*/nvidia/cu13/include$", log)
    return prefix


@pytest.fixture(scope="module")
def linked(tmp_path_factory):
    """As uv installs with --link-mode symlink."""
    cache, prefix = tmp_path_factory.mktemp("cache"), tmp_path_factory.mktemp("linked")
    subprocess.run([sys.executable, "-m", "zipfile", "-e", package("*.whl"), cache], check=True)
    (data,) = cache.glob("*.data")
    (data / "scripts/gprof-lite").chmod(0o755)
    links = {"bin": "scripts", "libexec": "data/libexec", "share": "data/share"}
    for link, folder in links.items():
        (prefix / link).symlink_to(data / folder)
    return prefix


@pytest.fixture(
    params=["wheel", "target", "linked", "tarball", pytest.param("git", marks=pytest.mark.slow)]
)
def prefix(request):
    return request.getfixturevalue(request.param)


def binaries(prefix):
    libraries = [*prefix.glob("lib/libgprof-lite-*"), *prefix.glob("libexec/*/libgprof-lite-*")]
    assert len(libraries) == 3
    return [prefix / "bin/gprof-lite", *libraries]


def readelf(file, *options):
    return subprocess.check_output(["readelf", "--wide", *options, file], text=True)


def test_it_profiles_a_recorded_run(prefix):
    words = ("--json", APP, f"replay {RECORDINGS / 'copies.rec'}")
    report = checked(run(*words, launcher=prefix / "bin/gprof-lite"))
    assert (report.complete, report.copies()) == (True, WORKLOAD_COPIES)


def test_it_sees_an_abrupt_ending_and_saves_the_run(prefix, tmp_path):
    launcher = prefix / "bin/gprof-lite"
    files = ("-o", "run.nvvp", "--html", "run.html", "--export-trace", "run.json.gz")
    result = run(*files, APP, "init", "launch k 10 3", "end-by _exit", launcher=launcher)
    assert result.returncode == 7
    assert {file.name for file in tmp_path.iterdir()} == set(files[1::2])
    report = checked(run("--json", "-i", "run.nvvp", launcher=launcher))
    assert (report.complete, report.calls("kernels")) == (True, {"k": 3})


@pytest.mark.parametrize("saved", sorted(PROFILE.parent.glob("*.nvvp")), ids=lambda path: path.stem)
def test_it_opens_a_saved_profile(prefix, saved):
    words = ("--json", "--print-gpu-trace", "-i", shutil.copy(saved, "."))
    (process,) = checked(run(*words, launcher=prefix / "bin/gprof-lite")).document["processes"]
    (expected,) = json.loads(saved.with_suffix(".json").read_text())["processes"]
    for section in ("kernels", "api_calls"):
        rows = [(row["name"], row["calls"], row["total_ns"]) for row in process[section]]
        assert rows == [(row["name"], row["calls"], row["total_ns"]) for row in expected[section]]


def test_its_binaries_are_native_and_need_only_the_c_library(prefix):
    for file in binaries(prefix):
        dynamic = readelf(file, "--dynamic")
        needed = re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)
        assert "libc.so.6" in needed
        assert [name for name in needed if not GLIBC.fullmatch(name)] == []
        assert "PATH)" not in dynamic


def test_it_has_the_man_page_and_completion(prefix):
    assert "export\\-profile" in (prefix / "share/man/man1/gprof-lite.1").read_text()
    completion = prefix / "share/bash-completion/completions/gprof-lite"
    subprocess.run(["bash", "-ec", 'source "$0"; complete -p gprof-lite', completion], check=True)


@pytest.mark.parametrize("name", ["wheel", "tarball"])
def test_a_release_suits_glibc_2_28_and_bears_no_path_of_its_build(request, name):
    prefix = request.getfixturevalue(name)
    for file in binaries(prefix):
        minors = re.findall(r"Name: GLIBC_2\.(\d+)", readelf(file, "--version-info"))
        assert max(map(int, minors)) <= 28
        assert bytes(ROOT) not in file.read_bytes()
    assert list(prefix.glob("share/doc/gprof-lite/licences/cli11/*"))


def test_the_tarballs_link_stands_in_for_nvprof(tarball):
    result = run(APP, "init", "launch k 10 1", launcher=tarball / "libexec/gprof-lite/nvprof")
    assert "== NVPROF is profiling process " in result.stderr


def test_one_command_gives_a_wheel_the_link(wheel, tmp_path):
    def link(*words, path):
        return run(
            "-m",
            "gprof_lite",
            "link-nvprof",
            *words,
            launcher=wheel / "bin/python",
            env={"PATH": path},
        )

    made = f"{wheel}/bin/nvprof is a link to {wheel}/bin/gprof-lite.\n"
    assert link(path=wheel / "bin").stdout == made
    result = run(APP, "init", "launch k 10 1", launcher=wheel / "bin/nvprof")
    assert "== NVPROF is profiling process " in result.stderr

    real = tmp_path / "nvprof"
    real.write_text("NVIDIA's")
    real.chmod(0o755)
    assert link(path=f"{tmp_path}:{wheel}/bin").stdout.startswith(
        f"{made}The nvprof on PATH is {real}"
    )
    assert "not on PATH" in link("new/folder", path="/absent").stdout
    refused = link(tmp_path, path=tmp_path)
    assert (refused.returncode, real.read_text()) == (1, "NVIDIA's")
    assert f"{real} exists" in refused.stderr


def test_the_wheel_is_small_suits_any_python_and_bundles_nothing():
    file = package("*.whl")
    assert re.fullmatch(r"gprof_lite-[\d.]+-py3-none-manylinux_2_28_\w+\.whl", file.name)
    assert file.stat().st_size < 10e6
    with zipfile.ZipFile(file) as archive:
        names = {name.rpartition("/")[2] for name in archive.namelist()}
    libraries = {name for name in names if ".so" in name}
    assert libraries == {f"libgprof-lite-{part}.so" for part in ("injector", "mpi", "preload")}
    assert "py.typed" in names


@pytest.mark.parametrize("major", [12, 13])
def test_an_extra_brings_a_cupti_that_is_found(tmp_path, major):
    environment_with(tmp_path / "env", f"{package('*.whl')}[cu{major}]")
    script = f"""if True:
        import ctypes
        ctypes.CDLL({str(BUILD / "testing/driver/libcuda.so.1")!r}).cuInit(0)
        print(open("/proc/self/maps").read())"""
    env = {"GPROF_LITE_CUPTI": None, "STAND_IN_DRIVER_VERSION": major * 1000}
    words = ("env/bin/python", "-c", script)
    result = run(*words, launcher=tmp_path / "env/bin/gprof-lite", env=env)
    (mapped,) = set(re.findall(r"/\S*libcupti\S*", result.stdout))
    assert re.fullmatch(rf"{tmp_path}/env/.*/nvidia/.*/libcupti\.so\.{major}", mapped)
