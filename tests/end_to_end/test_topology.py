"""--print-nvlink-topology and --print-pci-topology."""

import csv

from harness import without_framing
from made_profiles import Run
from stand_in import APP, WITH_NVML, checked, profile, run
from topologies import TOPOLOGY, add_bridge, connected_gpus, pci_device

WORK = "launch k 1000 1"


def on_this_machines_bus():
    return {**WITH_NVML, "STAND_IN_PCI": pci_device().name.partition(".")[0]}


def imported(*words):
    return checked(run("--json", *TOPOLOGY, *words))


def test_links_are_grouped_by_their_ends_and_each_is_listed_once():
    report = profile(WORK, options=TOPOLOGY, env=on_this_machines_bus())
    assert report.warnings == []
    assert [tuple(row.values()) for row in report.process["nvlink_topology"]] == [
        (
            "GPU-0a0b0c0d",
            "0, 2",
            "GPU-f0e1d2c3",
            "1, 3",
            100e9,
            2,
            "Peer Access, Peer Atomic Access",
        ),
        ("GPU-0a0b0c0d", "3, 4, 5", "NVSwitch", "", 150e9, 3, "Peer Access, Peer Atomic Access"),
    ]
    bridges = sum(part.count(":") == 2 for part in pci_device().parent.parts)
    assert [row["path"].count("--") for row in report.process["pci_topology"]] == [bridges] * 2


def test_a_saved_profile_prints_what_the_run_did(tmp_path):
    path = tmp_path / "run.nvvp"
    live = run(*TOPOLOGY, "-s", "-o", path, APP, "init", WORK, env=on_this_machines_bus()).stderr
    assert "port 3, 4, 5, NVSwitch, NVLink Bandwidth 150.0GB/s, Physical Links 3," in live
    assert without_framing(live) == run(*TOPOLOGY, "-i", path).stderr
    assert "topology" not in run("-i", path).stderr


def test_gpus_have_cudas_numbers_and_shared_bridges_one_number(tmp_path):
    process = imported("-i", connected_gpus().saved(tmp_path / "run.nvvp")).process
    assert [(row["from"], row["to"]) for row in process["nvlink_topology"]] == [
        ("V100 0", "V100 1"),
        ("V100 2", "CPU 1"),
    ]
    assert [tuple(row.values()) for row in process["pci_topology"]] == [
        ("GPU 0", "Bridge 1 -- Bridge 2 -- Host Bridge"),
        ("GPU 1", "Bridge 3 -- Bridge 2 -- Host Bridge"),
        ("GPU 2", "Host Bridge"),
    ]


def test_csv_has_a_column_for_each_value(tmp_path):
    path = connected_gpus().saved(tmp_path / "run.nvvp")
    rows = list(csv.reader(run("--csv", *TOPOLOGY, "-i", path).stderr.splitlines()))
    assert ["V100 0", "0, 5", "V100 1", "2, 3"] in [row[:4] for row in rows]
    assert ["GPU 2", "Host Bridge"] in rows


def test_merging_keeps_each_processs_own(tmp_path):
    paths = [connected_gpus(links).saved(tmp_path / f"{links}.nvvp") for links in (True, False)]
    document = imported("--merge", "-i", *paths).document
    assert sorted(len(each["nvlink_topology"]) for each in document["processes"]) == [0, 2]
    assert "nvlink_topology" not in document["merged"]
    text = run("--merge", *TOPOLOGY, "-i", *paths).stderr
    assert (text.count("PCIE topology:"), text.count("is not present")) == (2, 1)


def test_bridges_in_a_cycle_end_the_path(tmp_path):
    made = connected_gpus()
    add_bridge(made, 9, 9)
    add_bridge(made, 6, 0)
    assert len(imported("-i", made.saved(tmp_path / "run.nvvp")).process["pci_topology"]) == 3


def test_a_profile_without_a_topology_does_not_claim_that_there_is_no_nvlink(tmp_path):
    text = run(*TOPOLOGY, "-i", Run().launch("k", [1000]).saved(tmp_path / "run.nvvp")).stderr
    assert "The profile has no topology" in text
    assert "not present" not in text


def test_what_cannot_be_read_is_named_and_the_run_is_still_reported():
    for env, cause in [({}, "libnvidia-ml.so.1"), (WITH_NVML, "/sys/bus/pci does not list")]:
        report = profile(WORK, options=TOPOLOGY, env=env)
        assert (set(report.warnings), report.calls("kernels")) == (
            {"topology_unavailable"},
            {"k": 1},
        )
        assert cause in report.document["warnings"][0]["message"]
