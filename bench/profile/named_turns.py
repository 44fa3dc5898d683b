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
import transformers
from harness import turns

ROUNDS = 10
HAVE_NAMES = (True, False) * 2  # as many as fit in 80 GB


def prepare(has_names: bool) -> turns.Steps:
    if not has_names:
        del os.environ["GPUERG_SITES"]
    return trainer("traced")


def main() -> None:
    transformers.logging.set_verbosity_error()
    torch.manual_seed(0)
    import_once()
    for _ in range(int(sys.argv[1])):
        with turns.players([functools.partial(prepare, has) for has in HAVE_NAMES]) as players:
            played = turns.rounds([(player, "step") for player in players], ROUNDS)
        seconds = list(zip(*played, strict=True))
        for first in range(0, len(HAVE_NAMES), 2):
            print(json.dumps(seconds[first : first + 2]), flush=True)


if __name__ == "__main__":
    main()
