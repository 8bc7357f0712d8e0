"""Completes thousands of prompts at once, with a model that was loaded in float32."""

import stopwatch
import torch
from transformers import LlamaConfig, LlamaForCausalLM


def lap(_, scores):
    stopwatch.lap()
    return scores


def prepare(fixed):
    sizes = {"hidden_size": 4096, "intermediate_size": 8192, "vocab_size": 2048}
    heads = {"num_attention_heads": 8, "num_key_value_heads": 1, "head_dim": 64}
    config = LlamaConfig(**sizes, **heads, num_hidden_layers=2, attn_implementation="eager")
    with torch.device("cuda"):
        model = LlamaForCausalLM(config).to(torch.bfloat16 if fixed else torch.float32).eval()
        prompts = torch.randint(3, 2048, (6144, 1))

    def loop(steps):
        choices = {"min_new_tokens": steps, "max_new_tokens": steps, "pad_token_id": 0}
        model.generate(prompts, logits_processor=[lap], **choices)  # FAULT

    return loop


stopwatch.main(prepare, torch.cuda.synchronize, 30)
