"""The rows of docs/situations.md whose tests run both over the stand-in and on a GPU.

Each folder of tests subclasses these classes, and has a `cuda` fixture that says which it is.
"""

import pytest

pytest.register_assert_rewrite(
    "situations.endings",
    "situations.hazards",
    "situations.jobs",
    "situations.teardown",
    "situations.verdicts",
)
