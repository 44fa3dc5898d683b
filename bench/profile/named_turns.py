"""named_turns.py PAIRS: under `gpuerg profile`, forks GPT-2 trainers with and without names.

They take turns. Each pair's mean times, first that with names, are a line of JSON.
"""

import functools
import json
import os
import statistics
import sys

from traced_turns import import_once, trainer

# isort: split
# After that module, which prepares the path and PyTorch's settings.
import torch
import train
import transformers
from harness import turns

ROUNDS = 10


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
        with turns.players([functools.partial(prepare, has) for has in (True, False)]) as players:
            for step, count in (("step", ROUNDS), ("host-bound step", ROUNDS // 2)):
                played = turns.rounds([(player, step) for player in players], count)
                seconds[step] = [statistics.fmean(each) for each in zip(*played, strict=True)]
        print(json.dumps(seconds), flush=True)


if __name__ == "__main__":
    main()
