"""Profiles of programs with a main loop."""

from made_profiles import MEMCPY, Run
from timed_profile import H100

US, MS = 1000, 1_000_000
FLOAT32_GEMM = "sm80_xmma_gemm_f32f32_f32f32_f32_nn_n_ffma"
ADAM = "_ZN2at6native25multi_tensor_apply_kernelIiEEvT_"


class Loop(Run):
    """Each piece of work takes 100 ns more than is asked, for its launch."""

    def __init__(self):
        super().__init__(**H100)

    def idle(self, time):
        self.now += round(time)
        return self

    def kernels(self, names, time=100 * US):
        for name in names.split():
            self.launch(name, [time - 100])
        return self

    def read(self, size=4):
        self.queue("MEMCPY", MEMCPY, 2 * US - 100, copyKind=2, bytes=size)
        return self

    def set_up(self):
        self.upload(1 << 20, [50 * US] * 30)
        return self.kernels("fill random").idle(7000 * MS)

    def forward(self, layers=4):
        """1 ms with four layers."""
        return self.kernels("embed " + "matmul activate " * layers + "loss")

    def backward(self):
        """1 ms."""
        return self.kernels("loss_grad " + "activate_grad matmul " * 4 + "embed_grad")

    def train(self, stall=0, batches=1):
        """2.3 ms with one batch and no stall."""
        self.idle(stall)
        for _ in range(batches):
            self.upload(4 << 20, [100 * US - 100]).forward().backward()
        return self.kernels(f"{ADAM} {ADAM}")

    def repeat(self, times, step):
        for number in range(times):
            step(self, number)
        return self
