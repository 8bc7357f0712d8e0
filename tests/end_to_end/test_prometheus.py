"""--prometheus, with a real Prometheus where one is installed. All of it stays on loopback."""

import contextlib
import http.client
import json
import os
import re
import shutil
import socket
import subprocess
import time
import urllib.parse

import pytest

from harness import ROOT
from sampled_jobs import OFTEN, REAL_TIME, endless, estimates, loop, wait_until
from stand_in import APP, profile, run, start

SECONDS = "gprof_lite_estimated_kernel_seconds_total"


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        taken = run("--prometheus", f":{listener.getsockname()[1]}", "true")
        if "built without cpp-httplib" in taken.stderr:
            pytest.skip("this build has no HTTP server")
        return listener.getsockname()[1]


def fetch(port, path="/metrics", method="GET"):
    """The status and the body, or 0 and nothing if there is no server."""
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=20)) as client:
        try:
            client.request(method, path)
        except ConnectionRefusedError:
            return 0, ""
        reply = client.getresponse()
        return reply.status, reply.read().decode()


def values(text, metric):
    found = re.findall(rf"(?m)^{metric}\{{(.*)\}} (\S+)$", text)
    return {labels: float(value) for labels, value in found}


def check_with_promtool(text):
    if shutil.which("promtool"):
        done = run("check", "metrics", launcher="promtool", input=text)
        assert (done.returncode, done.stdout + done.stderr) == (0, "")


@contextlib.contextmanager
def serving(port, *program):
    with start(*OFTEN, "--prometheus", f":{port}", *program, env=REAL_TIME) as job:
        try:
            wait_until(lambda: values(fetch(port)[1], SECONDS))
            yield job
        finally:
            job.communicate("\n")
    assert job.returncode == 0


def test_the_file_has_the_reports_estimates_and_names_stay_text(tmp_path):
    odd = 'a"b\\c\n} 1\udcff'
    steps = f"repeat 200 each finish big 300000;launch-named {odd};launch-named {'x' * 900};sleep 1"
    options = (*OFTEN, "--prometheus", "%q{RANK}.prom")
    report = profile(steps, options=options, env={**REAL_TIME, "RANK": 3})
    assert os.listdir() == ["3.prom"]
    text = (tmp_path / "3.prom").read_text()
    seconds = values(text, SECONDS)
    own = 'rank="3",gpu="0",uuid="",kernel='
    assert seconds[own + '"big"'] * 1e9 == pytest.approx(
        estimates(report.process)["big"]["total_ns"]
    )
    assert own + r'"a\"b\\c?} 1?"' in seconds
    assert len(seconds) == 3
    assert max(map(len, seconds)) < 500
    check_with_promtool(text)


def test_a_file_that_is_anothers_is_refused(tmp_path):
    (tmp_path / "notes").write_text("mine")
    assert "Add -f" in run("--prometheus", "notes", APP).stderr
    with start("--prometheus", "a.prom", APP, "print ran", "read") as first:
        assert first.stdout.readline() == "ran\n"
        second = run("--prometheus", "a.prom", APP, "print ran")
        first.communicate("\n")
    assert (second.returncode, second.stdout) == (4, "")
    assert "another gprof-lite is writing it" in second.stderr
    assert run("--prometheus", "a.prom", APP, "print ran").stdout == "ran\n"


def test_lost_records_are_counted_as_a_problem(tmp_path):
    options = (*OFTEN, "--prometheus", "a.prom")
    profile(loop(50), options=options, env={**REAL_TIME, "STAND_IN_DROP": 7})
    assert values((tmp_path / "a.prom").read_text(), "gprof_lite_problems_total") == {'rank=""': 1}


@pytest.mark.parametrize("target", ["9464", ":0", ":70000", "host:http", "http://localhost:9464"])
def test_a_bad_address_is_named(target):
    result = run("--prometheus", target, APP)
    assert result.returncode == 5
    assert (
        f'[HOST]:PORT such as :9464, with a port from 1 to 65535, not "{target}"' in result.stderr
    )


def test_a_port_in_use_is_an_error_before_the_program_starts():
    port = free_port()
    with socket.create_server(("127.0.0.1", port), reuse_port=True):
        result = run("--prometheus", f":{port}", APP, "print ran")
    assert (result.returncode, result.stdout) == (4, "")
    assert f"cannot listen on 127.0.0.1:{port}: Address already in use" in result.stderr


def test_the_program_inherits_neither_the_port_nor_an_ignored_signal():
    show = ("sh", "-c", "grep -E 'Sig(Ign|Blk)' /proc/self/status; ls /proc/self/fd")
    served = run("--prometheus", f":{free_port()}", *show)
    assert (served.returncode, served.stdout) == (0, run(*show).stdout)


def test_the_server_only_reads_and_outlasts_slow_and_malformed_clients():
    port = free_port()

    def bursts():
        return sum(values(fetch(port)[1], "gprof_lite_bursts_total").values())

    with serving(port, *endless()), contextlib.ExitStack() as clients:
        assert fetch(port, "/")[0] == 404
        assert fetch(port, method="DELETE")[0] == 405
        assert fetch(port, method="HEAD") == (200, "")
        for request in [b"", b"GET /met", b"\0\xff nonsense\r\n\r\n", b"GET /metrics HTTP/1.1\r\n"]:
            clients.enter_context(socket.create_connection(("127.0.0.1", port))).sendall(request)
        before = bursts()
        assert wait_until(lambda: bursts() > before)
    assert fetch(port) == (0, "")


@contextlib.contextmanager
def prometheus(folder, jobs):
    """Yields a function that answers a query, as values by their labels."""
    scrapes = [
        {"job_name": name, "static_configs": [{"targets": [f"127.0.0.1:{port}"]}]}
        for name, port in jobs.items()
    ]
    config = {"global": {"scrape_interval": "200ms"}, "scrape_configs": scrapes}
    (folder / "prometheus.yml").write_text(json.dumps(config))
    port = free_port()

    def ask(query, *labels):
        status, body = fetch(port, "/api/v1/query?" + urllib.parse.urlencode({"query": query}))
        assert status in (0, 200, 503), body
        series = json.loads(body)["data"]["result"] if status == 200 else []
        return {tuple(map(one["metric"].get, labels)): float(one["value"][1]) for one in series}

    words = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", "--log.level=error"]
    with subprocess.Popen(
        ["prometheus", f"--web.listen-address=127.0.0.1:{port}", *words]
    ) as server:
        try:
            yield ask
        finally:
            server.kill()


@pytest.mark.skipif(not shutil.which("prometheus"), reason="there is no Prometheus")
@pytest.mark.unsanitized("Prometheus takes five seconds to find its targets")
def test_prometheus_scrapes_two_jobs_and_answers_the_manuals_queries(tmp_path):
    manual = (ROOT / "docs/continuous.md").read_text().replace("[10m]", "[2s]")
    top, regression, slow_rank, margin = re.findall(r"(?s)```promql\n(.*?)```", manual)
    step = "repeat 1000000 each finish big {};finish ncclAllReduce {};sleep 1"
    rank = "RANK={} " + f"{APP} init '{step}' & pids=\"$pids $!\"; "
    ranks = rank.format(0, 100_000, 800_000) + rank.format(1, 700_000, 100_000)
    train, serve = free_port(), free_port()
    with (
        prometheus(tmp_path, {"train": train, "serve": serve}) as ask,
        serving(train, "sh", "-c", ranks + "read _; kill $pids"),
    ):
        with serving(serve, *endless()):
            wait_until(lambda: len(ask("count_over_time(up[5s]) > 6", "job")) == 2)
            yesterday = time.monotonic()
            shares = ask(top, "job", "kernel")
            check_with_promtool(fetch(train)[1])
        with serving(serve, *endless(big=600_000)):
            time.sleep(2.3)
            offset = f"offset {round(1000 * (time.monotonic() - yesterday))}ms"
            slower = ask(regression.replace("offset 1d", offset), "job", "kernel")
            slowest = ask(slow_rank, "job", "rank")
            margins = ask(margin, "job", "kernel")
            seconds = ask(f"increase({SECONDS}[2s])", "job", "kernel")
    assert shares["serve", "big"] == pytest.approx(0.75, abs=0.05)
    assert slower == {("serve", "big"): pytest.approx(2, rel=0.05)}
    assert ("train", "1") in slowest
    assert 0 <= margins["serve", "big"] < 2 * seconds["serve", "big"]
