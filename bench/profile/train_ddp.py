"""torchrun train_ddp.py gpt2|layers STEPS: train.py's GPT-2, or a few layers, under DDP with NCCL.

Rank 0 prints as train.py does. NCCL refuses two ranks on one GPU, so where there are too few GPUs
the ranks pass for different hosts, and talk over the loopback interface.
"""

import hashlib
import json
import os
import sys
import time
from typing import Any, NamedTuple

import torch
import train

WIDTH, ROWS = 512, 65536


class Layers(torch.nn.Module):
    """Few gradients, since ranks that share a GPU exchange them slowly. Its loss is as GPT-2's."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = torch.nn.ModuleList(torch.nn.Linear(WIDTH, WIDTH) for _ in range(4))

    def forward(self, input_ids: Any, labels: Any) -> Any:
        x = torch.randn(ROWS, WIDTH, device=input_ids.device) + labels[0, :WIDTH] / 1e5
        with torch.autocast("cuda", enabled=False):
            for layer in self.layers:
                x = torch.tanh(layer(x))
        return Output(x.square().mean())


class Output(NamedTuple):
    loss: Any


def create_model(name: str, device: str) -> Any:
    with torch.device(device):
        return Layers() if name == "layers" else train.create_model(name)


def main() -> None:
    name, steps = sys.argv[1], int(sys.argv[2])
    rank, ranks = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    train.make_deterministic()
    create_model(name, "meta")  # for its imports
    sys.stdin.read()

    gpus = torch.cuda.device_count()
    os.environ |= {"NCCL_SOCKET_IFNAME": "lo", "NCCL_IB_DISABLE": "1"}
    if ranks > gpus:
        os.environ["NCCL_HOSTID"] = f"rank{rank}"
    torch.cuda.set_device(rank % gpus)
    torch.distributed.init_process_group("nccl")
    model = torch.nn.parallel.DistributedDataParallel(create_model(name, "cuda").train())
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)
    batches, start = train.Batches("gpt2", steps * ranks), time.monotonic()
    losses = [train.step(model, optimizer, batches[i * ranks + rank]) for i in range(steps)]
    seconds = time.monotonic() - start
    # On the GPU, since copies to the host would count as the program's work.
    sums = [int(weights.detach().view(torch.int32).sum()) for weights in model.parameters()]
    digest = hashlib.sha256(repr([losses, sums]).encode())
    torch.distributed.destroy_process_group()
    if rank == 0:
        print(json.dumps({"seconds": seconds, "loss": losses[-1], "hash": digest.hexdigest()}))


if __name__ == "__main__":
    main()
