"""Samples text from a Llama, and asks a slow service after each token whether to go on."""

import time

import stopwatch
import torch
from transformers import LlamaConfig, LlamaForCausalLM, StoppingCriteria


class Moderator(StoppingCriteria):
    def __init__(self, fixed):
        self.fixed = fixed

    def __call__(self, tokens, *_, **__):
        stopwatch.lap()
        if not self.fixed:
            time.sleep(0.008)  # FAULT
        return tokens[:, -1] < 0


def prepare(fixed):
    sizes = {"hidden_size": 1024, "intermediate_size": 2816, "num_hidden_layers": 4}
    config = LlamaConfig(**sizes, num_attention_heads=8, attn_implementation="eager")
    with torch.device("cuda"):
        model = LlamaForCausalLM(config).bfloat16().eval()
        prompt = torch.randint(32000, (4, 64))

    def loop(steps):
        choices = {"min_new_tokens": steps, "max_new_tokens": steps, "do_sample": True}
        model.generate(prompt, stopping_criteria=[Moderator(fixed)], pad_token_id=0, **choices)

    return loop


stopwatch.main(prepare, torch.cuda.synchronize, 50)
