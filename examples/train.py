"""Trains a small transformer. It has two mistakes, which docs/advice.md finds."""

import time

import torch


class Sentences(torch.utils.data.Dataset[torch.Tensor]):
    def __len__(self) -> int:
        return 1600

    def __getitem__(self, index: int) -> torch.Tensor:
        time.sleep(0.002)  # as reading and tokenising would take
        return torch.randint(8192, (256,))


layers = [torch.nn.TransformerEncoderLayer(1024, 16, 4096, batch_first=True) for _ in range(4)]
model = torch.nn.Sequential(torch.nn.Embedding(8192, 1024), *layers, torch.nn.Linear(1024, 8192))
optimiser = torch.optim.AdamW(model.cuda().parameters(), 1e-4, fused=True)
loader = torch.utils.data.DataLoader(Sentences(), batch_size=32)

for tokens in loader:
    batch = tokens.cuda()
    scores = model(batch)
    loss = torch.nn.functional.cross_entropy(scores.flatten(0, 1), batch.flatten())
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    print(f"loss {loss.item():.3f}", end="\r")
