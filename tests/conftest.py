import os

import pytest


def pytest_collection_modifyitems(items):
    """For `scripts/sanitize --quick`: of a test with parameters, only its first and last case."""
    if os.environ.get("GPROF_LITE_FEW_CASES"):
        cases = {}
        for item in items:
            cases.setdefault(item.nodeid.partition("[")[0], []).append(item)
        kept = {item for group in cases.values() for item in (group[0], group[-1])}
        items[:] = [item for item in items if item in kept]


def pytest_runtest_setup(item):
    marker = item.get_closest_marker("unsanitized")
    if marker and os.environ.get("GPROF_LITE_SANITIZE"):
        pytest.skip(f"not under a sanitizer: {marker.args[0]}")


def pytest_sessionfinish(session, exitstatus):
    """Exit with 77 when everything was skipped, which CTest then shows as a skip."""
    outcomes = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if exitstatus == pytest.ExitCode.OK and "skipped" in outcomes and "passed" not in outcomes:
        session.exitstatus = 77
