"""named_turns.py GROUPS: under `gpuerg profile`, forks GPT-2 trainers with and without names.

Each group has two pairs, which take turns. Each pair's times, first those with names, are a line of
JSON.
"""

import functools
import json
import os
import sys

from traced_turns import import_once, trainer

# isort: split
# After that module, which prepares the path and PyTorch's settings.
import torch
import train
import transformers
from harness import turns

ROUNDS = {"step": 10, "host-bound step": 2}
HAVE_NAMES = (True, False) * 2  # as many as fit in 80 GB


def prepare(has_names: bool) -> turns.Steps:
    if not has_names:
        del os.environ["GPUERG_SITES"]
    step = trainer("traced")["step"]
    assert isinstance(step, functools.partial)
    model, optimizer, (tokens,) = step.args
    brief = functools.partial(train.step, model, optimizer, [tokens[:1, :16]])
    brief()
    return {"step": step, "host-bound step": brief}


def main() -> None:
    transformers.logging.set_verbosity_error()
    torch.manual_seed(0)
    import_once()
    for _ in range(int(sys.argv[1])):
        seconds = {}
        with turns.players([functools.partial(prepare, has) for has in HAVE_NAMES]) as players:
            for step, count in ROUNDS.items():
                played = turns.rounds([(player, step) for player in players], count)
                seconds[step] = list(zip(*played, strict=True))
        for first in range(0, len(HAVE_NAMES), 2):
            pair = {step: each[first : first + 2] for step, each in seconds.items()}
            print(json.dumps(pair), flush=True)


if __name__ == "__main__":
    main()
