import ctypes
import subprocess
import sys

import pytest


def count_gpus():
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return 0
    count = ctypes.c_int()
    failed = driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count))
    return 0 if failed else count.value


@pytest.fixture(scope="session", autouse=True)
def gpu():
    # In another process, so that this one never holds the driver.
    answer = subprocess.run([sys.executable, __file__], capture_output=True, check=True)
    if int(answer.stdout) == 0:
        pytest.skip("no GPU")


if __name__ == "__main__":
    print(count_gpus())
