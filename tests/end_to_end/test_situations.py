import pytest

from harness import BUILD
from situations.cuda import Cuda
from situations.endings import Endings
from situations.hazards import Hazards
from situations.jobs import Jobs
from situations.teardown import Teardown
from situations.verdicts import Verdicts
from stand_in import APP, checked, with_stand_in


@pytest.fixture
def cuda():
    env = with_stand_in({"CUDA_VISIBLE_DEVICES": None})
    return Cuda(
        APP, BUILD / "testing/libstand_in_library.so", str(BUILD / "testing/driver"), env, checked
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
