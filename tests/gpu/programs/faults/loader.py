"""Trains a small convolutional network on images that are slow to read."""

import time

import stopwatch
import torch
from torch import nn


class Images(torch.utils.data.Dataset):
    def __len__(self):
        return 1_000_000

    def __getitem__(self, index):
        time.sleep(0.0005)  # FAULT
        return torch.full((3, 64, 64), index % 7.0), index % 10


def prepare(fixed):
    widths = [3, 128, 256, 256, 256]
    layers = [(nn.Conv2d(a, b, 3, padding=1), nn.ReLU()) for a, b in zip(widths, widths[1:])]
    head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(256, 10)
    model = nn.Sequential(*sum(layers, ()), *head).cuda()
    optimiser = torch.optim.SGD(model.parameters(), 0.01, momentum=0.9)
    workers = 6 if fixed else 0
    batches = iter(torch.utils.data.DataLoader(Images(), 32, num_workers=workers, pin_memory=True))

    def loop(steps):
        for _ in stopwatch.laps(steps):
            images, labels = next(batches)  # FAULT
            images, labels = images.cuda(non_blocking=True), labels.cuda(non_blocking=True)
            loss = nn.functional.cross_entropy(model(images), labels)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            loss.item()

    return loop


stopwatch.main(prepare, torch.cuda.synchronize, 25)
