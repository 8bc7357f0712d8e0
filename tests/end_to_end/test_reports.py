"""Reports of generated profiles, where nvprof is no guide."""

import collections
import csv
import json
import string

import pytest

from harness import run
from random_profile import Profile, write_profile
from stand_in import SCHEMA

TRACES = ("--print-gpu-trace", "--print-api-trace")


def profile_with_kernel(path, symbol):
    profile = Profile(0)
    profile.describe()
    profile.add("CONCURRENT_KERNEL", start=10, end=20, contextId=1, streamId=7, name=symbol)
    profile.save(path)
    return path


@pytest.mark.parametrize("seed", range(2))
def test_json_events_and_ranges_follow_the_schema_and_add_up_to_the_summary(tmp_path, seed):
    write_profile(tmp_path / "random.nvvp", seed)
    document = json.loads(run("-i", tmp_path / "random.nvvp", "--json", *TRACES).stdout)
    SCHEMA.validate(document)
    (process,) = document["processes"]
    assert process["nvtx_ranges"]
    from_events, from_rows = collections.Counter(), collections.Counter()
    for event in process["events"]:
        if event["kind"] in ("kernel", "copy", "memset", "api_call"):
            from_events[event["name"]] += event["duration_ns"]
    for row in process["kernels"] + process["copies"] + process["api_calls"]:
        from_rows[row["name"]] += row["total_ns"]
    assert from_events == from_rows


@pytest.mark.parametrize("locale", ["C", "C.UTF-8", "de_DE.UTF-8"])
def test_a_csv_reader_gets_a_hostile_name_back_as_one_cell(tmp_path, locale):
    path = profile_with_kernel(tmp_path / "name.nvvp", '=f("a",\n\x1bé)' + "<" * 10_000)
    result = run("-i", path, "--csv", "--print-gpu-trace", env={"LC_ALL": locale})
    _units, row = csv.DictReader(result.stderr.splitlines()[1:])
    assert row["Name"] == '\'=f("a",??é)' + "<" * 10_000
    assert (row["Duration"], row["Correlation_ID"]) == ("10", "0")


def test_a_symbol_that_expands_exponentially_stays_mangled(tmp_path):
    # Each parameter is a template of the one before it, twice over.
    parameters = [f"S_IS{digit}_S{digit}_E" for digit in string.digits + string.ascii_uppercase]
    short, long = ("_Z1f1PIiiE" + "".join(parameters[:count]) for count in (1, 36))
    for symbol, name in ((short, "f(P<int, int>, P<P<int, int>, P<int, int> >)"), (long, long)):
        path = profile_with_kernel(tmp_path / f"{len(symbol)}.nvvp", symbol)
        assert f"  {name}\n" in run("-i", path).stderr
