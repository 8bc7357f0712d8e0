"""--compare, --fail-above and --markdown."""

import csv
import itertools
import json
import random
import re
import shlex
import subprocess

import pytest

from harness import ROOT
from made_profiles import Run
from stand_in import APP, checked, run

REGRESSION, UNREADABLE = 31, 20
STEPS = 100


def jittered(times, seed):
    chance = random.Random(seed)
    return [time * chance.gauss(1, 0.01) for time in times]


def loop(seed=0, gpu="NVIDIA H100", **changes):
    """A kernel that is changed to None is left out."""
    kernels = {
        "big": [10**6] * STEPS,
        "small": [2000] * STEPS,
        "mixed": [10**4, 10**5, 10**6] * STEPS,
        "once": [10**6],
        **changes,
    }
    made = Run(gpu).upload(1000, jittered([20_000] * STEPS, seed))
    for name, times in kernels.items():
        made.launch(name, jittered(times or [], f"{name}{seed}"))
    return made


class Compared:
    def __init__(self, *words):
        self.report = checked(run("--json", *words))
        self.status = self.report.status
        self.warnings = self.report.warnings
        self.whole = self.report.document["comparison"]
        self.rows = {row["name"]: row for row in self.whole["rows"] if row["kind"] != "range_gpu"}
        self.verdicts = {name: row["verdict"] for name, row in self.rows.items()}
        self.regressions = {n: row["verdict"] for n, row in self.rows.items() if row["regression"]}


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return loop().saved(tmp_path_factory.mktemp("base") / "base.nvvp")


@pytest.fixture(scope="module")
def base_text(base):
    return run("-i", base, "--json").stdout


@pytest.fixture
def save(tmp_path):
    numbers = itertools.count()
    return lambda made: made.saved(tmp_path / f"{next(numbers)}.nvvp")


def check(base, profile, *words, above="5"):
    return Compared("-i", profile, "--compare", base, "--fail-above", above, *words)


def test_jitter_passes_and_ten_percent_slower_fails(base, save):
    same = check(base, save(loop(seed=1)))
    assert (same.status, same.warnings, same.whole["passed"]) == (0, [], True)
    slower = check(base, save(loop(seed=1, small=[2200] * STEPS)))
    assert (slower.status, slower.regressions) == (REGRESSION, {"small": "slower"})
    assert "======== Error: 1 regression above 5%.\n" in slower.report.stderr


def test_the_threshold_decides_and_only_fail_above_fails(base, save):
    slower = save(loop(big=[1_200_000] * STEPS))
    assert check(base, slower, above="25%").status == 0
    assert check(base, slower, above="15").status == REGRESSION
    plain = Compared("-i", slower, "--compare", base)
    assert (plain.status, plain.regressions) == (0, {"big": "slower"})
    assert plain.rows["big"]["change_percent"] == pytest.approx(20, abs=0.01)


def test_a_range_has_its_host_time_and_its_gpu_work(save):
    def steps(kernel, idle):
        made = Run()
        for _ in range(20):
            made.within("step", lambda run: run.launch("k", [kernel]), idle)
        return save(made)

    def verdicts(after):
        rows = check(before, after).whole["rows"]
        return {row["kind"]: (row["verdict"], row["regression"]) for row in rows}

    before = steps(10**5, 0)
    assert verdicts(steps(2 * 10**5, 0)) == {
        "kernel": ("slower", True),
        "range_gpu": ("slower", False),
        "range": ("slower", True),
    }
    assert verdicts(steps(10**5, 10**6))["range"] == ("slower", True)


def test_filter_narrows_the_check_and_top_does_not(base, save):
    slower = save(loop(small=[2400] * STEPS))
    assert check(base, slower, "--filter", "big").status == 0
    topped = check(base, slower, "--top", "1", "--sort", "time")
    assert (topped.status, list(topped.rows), topped.whole["left_out"]) == (
        REGRESSION,
        ["mixed"],
        4,
    )


def test_the_check_fails_when_there_is_nothing_to_compare(base, save, tmp_path):
    only_copies = save(Run().upload(1000, [20_000] * STEPS))
    for result in (
        check(base, only_copies),
        check(base, save(Run().launch("another_program", [10]))),
        check(base, base, "--filter", "misspelt"),
        Compared("--compare", base, "--fail-above", "5", "true"),
    ):
        assert (result.status, result.whole["passed"]) == (REGRESSION, False)
        assert "nothing_compared" in result.warnings
    run("--json", "--log-file", tmp_path / "empty.json", "true")
    result = run("--compare", tmp_path / "empty.json", "--fail-above", "5", "echo", "ran")
    assert (result.returncode, result.stdout) == (UNREADABLE, "")


def test_it_warns_of_other_gpus_and_of_what_is_incomplete(base, save):
    other = check(base, save(loop(gpu="Tesla T4")))
    assert (other.status, other.warnings) == (0, ["cards_differ"])
    assert "ran on NVIDIA H100, and this run on Tesla T4" in other.report.stderr
    made = loop()
    made.add("CONCURRENT_KERNEL", start=made.now, end=0, contextId=1, streamId=7, name="big")
    cut = save(made)
    assert check(cut, base).warnings == ["baseline_incomplete"]
    assert "run_incomplete" in check(base, cut).warnings
    assert check(base, cut, "--strict").status == 30


def job(*times):
    ranks = (
        f"RANK={rank} " + shlex.join([str(APP), "init", f"launch k {time} 20"])
        for rank, time in enumerate(times)
    )
    return ["sh", "-c", " & ".join(ranks) + " & wait"]


def test_ranks_are_added_up_and_one_slow_rank_is_found(tmp_path):
    path = tmp_path / "base.json"
    run("--json", "--merge", "--log-file", path, *job(10**5, 10**5, 10**5))
    words = ("--compare", path, "--fail-above", "5")
    result = Compared(*words, *job(10**5, 110_000, 10**5))
    rows = [(row["rank"], row["verdict"], row["now"]["calls"]) for row in result.whole["rows"]]
    assert (result.status, rows) == (REGRESSION, [(1, "slower", 20), (None, "unchanged", 60)])
    fewer = Compared(*words, *job(10**5))
    assert (fewer.status, fewer.warnings) == (0, ["processes_differ"])
    assert fewer.rows["k"]["base"] == fewer.rows["k"]["now"]


def test_several_imported_profiles_are_one_run(base, tmp_path):
    (tmp_path / "two.json").write_text(run("--json", "-i", base, base).stdout)
    result = Compared("--compare", tmp_path / "two.json", "-i", base, base)
    assert (result.warnings, result.rows["big"]["now"]["calls"]) == ([], 2 * STEPS)
    assert result.verdicts["mixed"] == "unchanged"


def test_the_programs_own_failure_comes_first(base):
    assert run("--compare", base, "--fail-above", "5", "sh", "-c", "exit 7").returncode == 7


def reordered(text):
    return json.dumps(json.loads(text, object_pairs_hook=lambda pairs: dict(reversed(pairs))))


RESAVED = {
    "as it was": str.encode,
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16, big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-le"),
    "UTF-16, big-endian, without a mark": lambda text: text.encode("utf-16-be"),
    "reordered": lambda text: reordered(text).encode(),
    "floats": lambda text: json.dumps(json.loads(text, parse_int=float)).encode(),
}


def test_a_report_is_the_same_baseline_as_its_profile_however_it_is_saved(save, tmp_path):
    def made(time):
        return save(loop(big=[time] * STEPS).within("étape 😀", lambda run: run.upload(8, [900])))

    def compared(baseline, **options):
        result = run("-i", after, "--csv", "--compare", baseline, **options)
        return result.stderr.replace(str(baseline), "")

    before, after = made(10**6), made(1_200_000)
    expected = compared(before)
    assert '"Kernel","slower",1,' in expected
    document = json.loads(run("-i", before, "--json", "--advise", "--print-gpu-trace").stdout)
    text = json.dumps(document, indent=1, ensure_ascii=False)
    for name, resave in RESAVED.items():
        (tmp_path / "base.json").write_bytes(resave(text))
        assert compared(tmp_path / "base.json") == expected, name
    assert compared("/dev/stdin", input=text) == expected
    (tmp_path / "base.json").write_bytes(text.encode("utf-16"))
    with subprocess.Popen(["cat", tmp_path / "base.json"], stdout=subprocess.PIPE) as pipe:
        assert compared("/dev/stdin", stdin=pipe.stdout) == expected


def test_a_baseline_with_symbols_for_names_has_the_same_kernels(save, tmp_path):
    profile = save(Run().launch("_Z1kv", [10**5] * 10))
    run("-i", profile, "--json", "--demangling", "off", "--log-file", tmp_path / "base.json")
    assert check(tmp_path / "base.json", profile).verdicts == {"k()": "unchanged"}
    assert check(profile, profile, "--demangling", "off").verdicts == {"_Z1kv": "unchanged"}


@pytest.mark.parametrize("trim", [("--top", "2"), ("--filter", "big|mixed")], ids=" ".join)
def test_what_a_trimmed_baseline_lacks_is_not_new(base, save, tmp_path, trim):
    run("-i", base, "--json", *trim, "--log-file", tmp_path / "base.json")
    result = check(tmp_path / "base.json", base)
    assert (result.status, result.warnings) == (0, ["baseline_trimmed"])
    assert (result.verdicts["small"], result.verdicts["big"]) == ("unknown", "unchanged")
    slower = save(loop(big=[1_200_000] * STEPS))
    assert check(tmp_path / "base.json", slower).regressions == {"big": "slower"}


def test_a_row_that_was_trimmed_from_one_process_of_two_is_unknown(base, save, tmp_path):
    both = ("-i", base, save(loop(big=[2 * 10**6] * STEPS)))
    run("--json", "--top", "1", "--log-file", tmp_path / "base.json", *both)
    verdicts = Compared("--compare", tmp_path / "base.json", *both).verdicts
    assert (verdicts["big"], verdicts["mixed"]) == ("unknown", "unknown")


@pytest.mark.parametrize(
    "profile", sorted(ROOT.glob("tests/profiles/*.nvvp")), ids=lambda p: p.stem
)
def test_a_released_report_is_a_baseline(profile):
    result = check(profile.with_suffix(".json"), profile)
    assert result.status == 0
    assert result.rows
    assert all(row["base"] == row["now"] for row in result.whole["rows"])


WRONG = {
    "no such file": lambda text: None,
    "it is empty": lambda text: "",
    "it is a program": lambda text: "\x7fELF",
    "it is a text log": lambda text: "==1== Profiling result:\n",
    "not valid JSON: parse error at line": lambda text: text[:900],
    "it is a timeline": lambda text: '{"traceEvents": [{}]}',
}


@pytest.mark.parametrize("cause", WRONG)
def test_a_wrong_baseline_is_an_error_before_the_program_runs(base_text, tmp_path, cause):
    path, text = tmp_path / "base.json", WRONG[cause](base_text)
    if text is not None:
        path.write_text(text)
    result = run("--compare", path, "echo", "ran")
    assert (result.returncode, result.stdout) == (UNREADABLE, "")
    assert result.stderr.startswith(f"======== Error: cannot read the baseline {path}: ")
    assert cause in result.stderr


def test_text_lists_what_moved_and_csv_every_row(save):
    before, after = (
        save(Run().launch("k", [time] * 10).launch("same", [10**5] * 10).launch(name, [10**4]))
        for time, name in ((10**5, "old"), (150_000, "=new"))
    )
    assert run("-i", after, "--compare", before).stderr == (
        f"======== Comparison with {before}:\n"
        "     Type      Verdict   Change   Noise  Base Time       Time  Base Calls     Calls  "
        "Name\n"
        "   Kernel       SLOWER   +50.0%    2.0%  1.00000ms  1.50000ms          10        10  k\n"
        "   Kernel          new        -       -          -  10.0000us           -         1  "
        "=new\n"
        "   Kernel         gone        -       -  10.0000us          -           1         -  old\n"
        "    Total       SLOWER   +24.9%    2.3%  2.01000ms  2.51000ms          21        21  "
        "All kernels\n"
        "     Step       SLOWER   +50.0%   15.0%  100.100us  150.100us           1         1  "
        "Wall time of a step\n"
        "======== Of 4 rows: 3 changed, 1 unchanged.\n"
        "======== 1 regression above 5%.\n"
    )
    lines = run("-i", after, "--compare", before, "--csv").stderr.splitlines()
    units, *rows = csv.DictReader(line for line in lines if not line.startswith("="))
    assert [row["Name"] for row in rows] == [
        "k",
        "'=new",
        "old",
        "same",
        "All kernels",
        "Wall time of a step",
    ]
    assert (float(rows[0]["Change"]), float(rows[0]["Time"]), units["Time"]) == (50, 1.5, "ms")


@pytest.mark.parametrize("log", [None, "%1", "comment.md"])
def test_markdown_has_its_output_to_itself(base, tmp_path, log):
    words = ["--compare", base, "--fail-above", "5", "--markdown", "-s"]
    program = ["sh", "-c", f"echo ran; {APP} init 'launch big 2000000 {STEPS}'"]
    result = run(*words, *(["--log-file", log] if log else []), *program, cwd=tmp_path)
    comment = (tmp_path / log).read_text() if log == "comment.md" else result.stdout
    assert result.returncode == REGRESSION
    assert comment.startswith("### ❌ gprof-lite: 1 regression above 5%\n")
    assert "| 🔴 **slower** | Kernel | `big` | +" in comment
    assert not re.search(r"(?m)^(==|ran$)", comment)
    assert "GPU activities" in result.stderr


def test_names_stay_text_in_markdown(base, save):
    made = loop(gpu="@team <b>x</b> www.example.com")
    for name in ("a|b", "`<img src=x>`", "@user #1 [x](y)\n# z", "c\\|d"):
        made.launch(name, [1000])
    comment = run("-i", save(made), "--compare", base, "--markdown").stdout
    table = [line for line in comment.splitlines() if line.startswith("|")]
    assert {len(re.findall(r"(?<!\\)\|", line)) for line in table} == {9}
    for cell in ("`a\\|b`", "`` `<img src=x>` ``", "`@user #1 [x](y)?# z`", "`c\\\u200b\\|d`"):
        assert f"| {cell} |" in comment
    outside_code = re.sub(r"(`+).+?\1", "", comment)
    assert not re.search(r"[@<`\\\[]|www", outside_code)


def test_markdown_fits_a_comment(base, save):
    made = loop(small=[3000] * STEPS)
    for number in range(700):
        made.launch(f"{number}{'x' * 300}", [1000])
    comment = run("-i", save(made), "--compare", base, "--markdown").stdout
    assert len(comment.encode()) < 65_536
    assert "**slower** | Kernel | `small`" in comment
    shown = comment.count("| new |")
    assert comment.endswith(f"Left out to fit a comment: {700 - shown} rows.\n")


def test_a_filter_for_a_range_checks_its_work(save):
    before, after = (
        save(Run().within("backward", lambda made, t=time: made.launch("k", [t] * STEPS)))
        for time in (10**5, 110_000)
    )
    assert check(before, after, "--filter", "backward").status == REGRESSION
    assert check(before, before, "--filter", "backward").status == 0


def test_the_profile_of_a_run_never_replaces_its_baseline(base):
    result = run("--compare", base, "-f", "-o", base, APP, "print ran")
    assert (result.returncode, result.stdout) == (5, "")


def test_a_comment_on_a_run_that_failed_is_not_green(tmp_path):
    steps = [APP, "init", "launch k 100000 20"]
    run("-o", tmp_path / "base", *steps)
    comment = run("--compare", tmp_path / "base", "--markdown", *steps, "exit 3").stdout
    assert "this run failed" in comment.splitlines()[0]
    assert "✅" not in comment


@pytest.mark.parametrize("key", ["bytes", "nvtx_ranges", "unified_memory", "rank"])
def test_a_baseline_that_lacks_a_key_says_so_and_gives_no_regression(
    base, base_text, tmp_path, key
):
    cut = json.loads(base_text, object_hook=lambda each: {k: each[k] for k in each if k != key})
    (tmp_path / "cut.json").write_text(json.dumps(cut))
    found = Compared("--compare", tmp_path / "cut.json", "--fail-above", "5", "-i", base)
    assert (found.status, found.regressions, found.warnings) == (0, {}, ["baseline_lacks_keys"])
    assert f"({key})" in found.report.stderr
