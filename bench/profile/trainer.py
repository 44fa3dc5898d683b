"""trainer.py [CODE...]: GPT-2 in Trainer with bf16 and SDPA, with what those findings say to do."""

import os
import sys
import tempfile
from typing import Any

os.environ["HF_HUB_OFFLINE"] = "1"
import torch
import transformers

DEVICE, STEPS, BATCH, LENGTH, LAYERS, WORDS = "cuda", 50, 16, 512, 12, 50257


def train(codes: list[str]) -> None:
    config = transformers.GPT2Config(n_layer=LAYERS, use_cache=False, attn_implementation="sdpa")
    options: dict[str, Any] = {}
    if "unfused_elementwise" in codes:
        config.activation_function = "gelu_pytorch_tanh"
    if "unfused_optimizer" in codes:
        options["optim"] = "adamw_torch_fused"
    if "idle_gaps" in codes:
        options |= {"dataloader_num_workers": 4, "logging_nan_inf_filter": False}
    with torch.device(DEVICE):
        model = transformers.GPT2LMHeadModel(config)
    if "unaligned_matmul" in codes:
        model.resize_token_embeddings(WORDS, pad_to_multiple_of=64, mean_resizing=False)
    texts = [{"input_ids": t, "labels": t} for t in torch.randint(WORDS, (BATCH * STEPS, LENGTH))]
    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder,
            max_steps=STEPS,
            per_device_train_batch_size=BATCH,
            bf16=True,
            use_cpu=DEVICE == "cpu",
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
            **options,
        )
        transformers.Trainer(model, arguments, train_dataset=texts).train()


if __name__ == "__main__":
    train(sys.argv[1:])
