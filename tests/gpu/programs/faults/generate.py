"""Generates text token by token, with a penalty on a list of words."""

import stopwatch
import torch
from transformers import GPT2Config, GPT2LMHeadModel, LogitsProcessor

WORDS = 200


class Penalty(LogitsProcessor):
    def __init__(self, fixed):
        self.fixed = fixed

    def __call__(self, _, scores):
        stopwatch.lap()
        if self.fixed:
            scores[:, :WORDS] -= (scores[:, :WORDS] > 100) * 5.0
            return scores
        for word in range(WORDS):
            if scores[0, word] > 100:  # FAULT
                scores[0, word] -= 5
        return scores


def prepare(fixed):
    model = GPT2LMHeadModel(GPT2Config(n_layer=6, attn_implementation="eager")).cuda().half().eval()
    prompt = torch.randint(50000, (1, 32), device="cuda")

    def loop(steps):
        lengths = {"min_new_tokens": steps, "max_new_tokens": steps}
        model.generate(prompt, logits_processor=[Penalty(fixed)], pad_token_id=0, **lengths)

    return loop


stopwatch.main(prepare, torch.cuda.synchronize, 40)
