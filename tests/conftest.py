import pytest


def pytest_sessionfinish(session, exitstatus):
    """Exit with 77 when everything was skipped, which CTest then shows as a skip."""
    outcomes = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if exitstatus == pytest.ExitCode.OK and "skipped" in outcomes and "passed" not in outcomes:
        session.exitstatus = 77
