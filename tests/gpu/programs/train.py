"""A PyTorch training loop. With --self-profile, prints what torch.profiler saw of it, as JSON."""

import argparse
import collections
import contextlib
import json

import torch

BATCH, FEATURES, CLASSES = 64, 256, 10

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=200)
parser.add_argument("--self-profile", action="store_true")
arguments = parser.parse_args()

torch.manual_seed(0)
model = torch.nn.Sequential(
    torch.nn.Linear(FEATURES, 512), torch.nn.ReLU(), torch.nn.Linear(512, CLASSES)
).cuda()
optimiser = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
inputs = torch.randn(BATCH, FEATURES)
labels = torch.randint(CLASSES, (BATCH,))


def step():
    loss = torch.nn.functional.cross_entropy(model(inputs.cuda()), labels.cuda())
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    return loss.item()


first_loss = step()
torch.cuda.synchronize()
with contextlib.ExitStack() as stack:
    if arguments.self_profile:
        activities = [torch.profiler.ProfilerActivity.CUDA]
        profile = stack.enter_context(torch.profiler.profile(activities=activities))
    else:
        stack.enter_context(torch.cuda.profiler.profile())
    for _ in range(arguments.steps):
        last_loss = step()
    torch.cuda.synchronize()
assert last_loss < first_loss

if arguments.self_profile:
    on_gpu = [e.name for e in profile.events() if e.device_type == torch.autograd.DeviceType.CUDA]
    print(json.dumps(collections.Counter(on_gpu)))
else:
    print(f"loss {first_loss:.3f} -> {last_loss:.3f}")
