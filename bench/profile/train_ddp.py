"""torchrun train_ddp.py gpt2|resnet STEPS: train.py's steps under DDP, with NCCL.

Rank 0 prints as train.py does. NCCL refuses two ranks on one GPU, so where there are too few GPUs
the ranks pass for different hosts, and talk over the loopback interface.
"""

import hashlib
import json
import os
import sys
import time

import torch
import train


def main() -> None:
    name, steps = sys.argv[1], int(sys.argv[2])
    rank, ranks = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    train.make_deterministic()
    model = train.create_model(name)
    sys.stdin.read()

    gpus = torch.cuda.device_count()
    os.environ |= {"NCCL_SOCKET_IFNAME": "lo", "NCCL_IB_DISABLE": "1"}
    if ranks > gpus:
        os.environ["NCCL_HOSTID"] = f"rank{rank}"
    torch.cuda.set_device(rank % gpus)
    torch.distributed.init_process_group("nccl")
    model = torch.nn.parallel.DistributedDataParallel(model.cuda().train())
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)
    batches, start = train.Batches(name, steps * ranks), time.monotonic()
    losses = [train.step(model, optimizer, batches[i * ranks + rank]) for i in range(steps)]
    seconds = time.monotonic() - start
    digest = hashlib.sha256(repr(losses).encode())
    for weights in model.parameters():
        digest.update(weights.detach().cpu().numpy().tobytes())
    torch.distributed.destroy_process_group()
    if rank == 0:
        print(json.dumps({"seconds": seconds, "loss": losses[-1], "hash": digest.hexdigest()}))


if __name__ == "__main__":
    main()
