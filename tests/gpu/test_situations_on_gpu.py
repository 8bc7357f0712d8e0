import os

import pytest

from harness import BUILD
from situations.cuda import Cuda
from situations.endings import Endings
from situations.hazards import Hazards
from situations.jobs import Jobs
from situations.teardown import Teardown
from situations.verdicts import Verdicts


@pytest.fixture
def cuda():
    return Cuda(
        BUILD / "testing/gpu_app", BUILD / "testing/libgpu_library.so", os.getenv("LD_LIBRARY_PATH")
    )


class TestEndings(Endings):
    pass


class TestHazards(Hazards):
    pass


class TestJobs(Jobs):
    pass


class TestTeardown(Teardown):
    pass


class TestVerdicts(Verdicts):
    pass
