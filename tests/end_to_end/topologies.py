"""Profiles of connected GPUs, as nvprof saves them."""

import struct
from pathlib import Path

import pytest

from made_profiles import Run

TOPOLOGY = ("--print-nvlink-topology", "--print-pci-topology")
GPU, CPU = 1, 2


def pci_device():
    """The folder of the device that is furthest from this machine's host bridge."""
    folders = [each.resolve() for each in Path("/sys/bus/pci/devices").glob("*.0")]
    if not folders:
        pytest.skip("this machine has no PCI device")
    return max(folders, key=lambda folder: len(folder.parts))


def uuid(gpu):
    return bytes([gpu + 1]) * 16


def add_bridge(made, above, below):
    made.add("PCIE", type=1, upstreamBus=above, attr=struct.pack("H142x", below))


def connected_gpus(links=True):
    """GPUs 0 and 1 share a PCIe switch and have two NVLinks. GPU 2 is linked to a CPU."""
    made = Run().launch("k", [1000])
    made.rows["DEVICE"].clear()
    for gpu, (bus, bridges) in enumerate([(6, [(4, 6), (0, 4)]), (7, [(4, 7)]), (9, [])]):
        made.add("DEVICE", id=gpu, name="V100", uuid=uuid(gpu), isCudaVisible=1)
        made.add(
            "PCIE", id=struct.pack("I", gpu), upstreamBus=bus, attr=uuid(gpu).ljust(144, b"\0")
        )
        for above, below in bridges:
            add_bridge(made, above, below)
    for ends, kind, ports, flags in [
        ((uuid(0), uuid(1)), GPU, (b"\0\5", b"\2\3"), 10),
        ((uuid(2), b"\1".ljust(16, b"\0")), CPU, (b"\4", b""), 20),
    ][: 2 if links else 0]:
        made.add(
            "NVLINK",
            nvlinkVersion=2,
            typeDev0=GPU,
            typeDev1=kind,
            idDev0=ends[0],
            idDev1=ends[1],
            flag=flags,
            physicalNvLinkCount=len(ports[0]),
            portDev0=ports[0].ljust(32, b"\xff"),
            portDev1=ports[1].ljust(32, b"\xff"),
            bandwidth=50_000_000 * len(ports[0]),
        )
    return made
