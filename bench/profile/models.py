"""models.py gpt2|resnet|llama eager|compiled|graph: a few steps, as each one's users write them.

Compiled models have few layers, since compiling all would take minutes.
"""

import gc
import os
import sys
import tempfile
from typing import Any

os.environ |= {"HF_HUB_OFFLINE": "1", "TORCHINDUCTOR_COMPILE_THREADS": "4"}
import torch

STEPS, TEXTS = 20, (4, 1024)
COMPILE_MODES = {"eager": None, "compiled": "default", "graph": "reduce-overhead"}


def gpt2(mode: str) -> None:
    import transformers

    config = transformers.GPT2Config(n_layer=12 if mode == "eager" else 2, use_cache=False)
    with torch.device("cuda"):
        model = transformers.GPT2LMHeadModel(config)
    texts = [{"input_ids": t, "labels": t} for t in torch.randint(50257, TEXTS)] * STEPS
    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder,
            max_steps=STEPS,
            per_device_train_batch_size=TEXTS[0],
            bf16=True,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
            torch_compile_mode=COMPILE_MODES[mode],
        )
        transformers.Trainer(model, arguments, train_dataset=texts).train()


def resnet(mode: str) -> None:
    import lightning
    from lightning.pytorch.plugins.environments import LightningEnvironment
    from torchvision.models.resnet import Bottleneck, ResNet

    images = torch.rand(32, 3, 224, 224, device="cuda", dtype=torch.bfloat16)
    labels = torch.randint(1000, (32,), device="cuda")
    net = ResNet(Bottleneck, [1, 1, 1, 1] if mode == "compiled" else [3, 4, 6, 3]).to(images)
    if mode == "graph":
        net = torch.cuda.make_graphed_callables(net, (images,))
    elif mode == "compiled":
        net = torch.compile(net)

    class Classifier(lightning.LightningModule):
        def __init__(self) -> None:
            super().__init__()
            self.net = net

        def training_step(self, batch: Any) -> Any:
            return torch.nn.functional.cross_entropy(self.net(batch[0]), batch[1])

        def configure_optimizers(self) -> Any:
            return torch.optim.SGD(self.parameters(), lr=1e-3, momentum=0.9)

    # Else Lightning would start MPI to look for a cluster, wherever mpi4py is installed.
    alone = LightningEnvironment()
    trainer = lightning.Trainer(max_steps=STEPS, devices=1, barebones=True, plugins=alone)
    trainer.fit(Classifier(), torch.utils.data.DataLoader([(images, labels)] * STEPS, None))


def llama(mode: str) -> None:
    import transformers

    layers = 16 if mode == "eager" else 2
    config = transformers.LlamaConfig(
        hidden_size=2048, intermediate_size=8192, num_hidden_layers=layers
    )
    with torch.device("cuda"):
        model = transformers.LlamaForCausalLM(config).bfloat16().eval()
    options = {}
    if mode == "eager":
        torch.backends.cuda.enable_cudnn_sdp(False)  # which builds a plan for each length
    else:
        compiling = transformers.CompileConfig(mode=COMPILE_MODES[mode])
        options = {"cache_implementation": "static", "compile_config": compiling}
    prompt = torch.randint(32000, (4, 128), device="cuda")
    model.generate(prompt, min_new_tokens=60, max_new_tokens=60, do_sample=False, **options)


if __name__ == "__main__":
    gc.set_threshold(200_000)  # or collections take a third of the imports' time
    if sys.argv[2] != "eager":
        from torch._inductor import config

        config.triton.autotune_pointwise = False  # so each kernel is compiled once
    globals()[sys.argv[1]](sys.argv[2])
    torch.cuda.synchronize()
