"""Hugging Face's Trainer, `generate` and continuous batching.

gpuerg.transformers.attach(trainer)
output, energy = gpuerg.transformers.generate(model, **inputs)
with gpuerg.transformers.serve(model) as server: ...
"""

import functools
from typing import Any, NamedTuple

import torch
from transformers import LogitsProcessor, LogitsProcessorList, TrainerCallback

from ._devices import Selection
from ._measure import Measurement
from ._server import Server
from ._training import StepMeter


class _EnergyCallback(TrainerCallback):
    def __init__(self, copies: int) -> None:
        self._copies = copies
        self.meter = StepMeter()

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.meter = StepMeter(args.device, self._copies)

    def on_step_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.meter.begin()

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.meter.end()
        pauses = control.should_evaluate or control.should_save or control.should_training_stop
        if not pauses and state.epoch % 1:
            self.meter.begin()

    def on_epoch_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.meter.pause()


def attach(trainer: Any) -> None:
    """Adds joules per step, sample and token to all that the trainer logs while it trains."""
    if any(isinstance(each, _EnergyCallback) for each in trainer.callback_handler.callbacks):
        return
    copies = 1
    for kind in ("tp", "cp", "sp"):
        copies *= getattr(trainer, f"get_{kind}_size", lambda: 1)()
    callback = _EnergyCallback(copies)
    trainer.add_callback(callback)
    # A callback alone sees no batch, and gets the logs only after TensorBoard and the like.
    training_step, log = trainer.training_step, trainer.log

    @functools.wraps(training_step)
    def counted_step(model: Any, inputs: Any, *arguments: Any, **keywords: Any) -> Any:
        callback.meter.count(inputs)
        return training_step(model, inputs, *arguments, **keywords)

    @functools.wraps(log)
    def log_with_energy(logs: dict[str, float], *arguments: Any, **keywords: Any) -> Any:
        # Only in these two cases is every rank here.
        is_last = "train_runtime" in logs
        if trainer.control.should_log or is_last:
            logs.update(callback.meter.metrics(waits=is_last))
        return log(logs, *arguments, **keywords)

    trainer.training_step, trainer.log = counted_step, log_with_energy


class Generation(NamedTuple):
    """Each has `joules_per_unit`, for a token. Prefill yields the first new one."""

    prefill: Measurement
    decode: Measurement

    def __str__(self) -> str:
        return f"prefill: {self.prefill}\ndecode:  {self.decode}"


class _PhaseSwitch(LogitsProcessor):
    """First called once the prompt's work is queued. A hook on the model would be compiled in."""

    def __init__(self, regions: Generation) -> None:
        self._regions = regions
        self.prompt_length: int | None = None

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        if self.prompt_length is None:
            self.prompt_length = input_ids.shape[1]
            self._regions.prefill.__exit__()
            self._regions.decode.__enter__()
        return scores


def _token_ids(setting: Any) -> set[int]:
    return set() if setting is None else set(torch.as_tensor(setting).view(-1).tolist())


def _prompt_tokens(
    prompt: Any, keywords: dict[str, Any], cached_length: int, pads: set[int]
) -> int:
    mask = keywords.get("attention_mask")
    if mask is None and pads and prompt is not None and not prompt.is_floating_point():
        mask = prompt != min(pads)  # as transformers infers it
    if mask is not None and mask.ndim == 2:
        return int(mask[:, cached_length:].count_nonzero())
    if prompt is None or (prompt.is_floating_point() and "inputs_embeds" not in keywords):
        return 0
    return int(prompt.shape[0] * (prompt.shape[1] - cached_length))


def _decoded_tokens(new: Any, end_ids: list[int]) -> int:
    """A sequence that has ended is padded, often with the token that ended it."""
    is_end = torch.isin(new, torch.tensor(end_ids, dtype=new.dtype, device=new.device))
    trailing = is_end.flip(1).cumprod(1).sum(1)
    return int((new.shape[1] - (trailing - 1).clamp(min=0) - 1).sum())


def generate(model: Any, inputs: Any = None, **keywords: Any) -> tuple[Any, Generation]:
    """`model.generate(...)`, in the regions "prefill" and "decode". Returns those too."""

    def setting(name: str) -> Any:
        configs = keywords.get("generation_config"), model.generation_config
        values = keywords.get(name), *(getattr(config, name, None) for config in configs)
        return next((value for value in values if value is not None), None)

    speculation = "assistant_model", "prompt_lookup_num_tokens", "assistant_early_exit"
    if any(setting(name) is not None for name in speculation):
        raise ValueError("assisted decoding mixes prefill with decode; use gpuerg.measure()")
    if keywords.get("cache_implementation") == "paged":
        raise ValueError("a paged cache mixes prefill with decode; use gpuerg.transformers.serve()")
    cache = keywords.get("past_key_values")
    cached_length = 0 if cache is None else int(cache.get_seq_length())
    regions = Generation(Measurement("prefill", None, None), Measurement("decode", None, None))
    switch = _PhaseSwitch(regions)
    processors = LogitsProcessorList([switch, *(keywords.pop("logits_processor", None) or ())])
    regions.prefill.__enter__()
    try:
        output = model.generate(inputs, logits_processor=processors, **keywords)
    finally:
        if switch.prompt_length is None:
            regions.prefill.__exit__()
            regions.decode.__enter__()
        regions.decode.__exit__()

    # A custom_generate may never have called the switch.
    if switch.prompt_length is not None:
        ends, pads = (_token_ids(setting(f"{kind}_token_id")) for kind in ("eos", "pad"))
        prompts = keywords.get("inputs_embeds"), inputs, keywords.get("input_ids")
        prompt = next((each for each in prompts if each is not None), None)
        tokens = _prompt_tokens(prompt, keywords, cached_length, pads - ends)
        regions.prefill.set_work(tokens, "token")
        new = getattr(output, "sequences", output)[:, switch.prompt_length :]
        regions.decode.set_work(_decoded_tokens(new, sorted(ends | pads)), "token")
    return output, regions


def serve(model: Any, device: Selection = None) -> Server:
    """Marks the steps of the model's continuous batching on a new server, until that stops.

    By default it measures the GPUs that hold the model's parameters.
    """
    # Only here, since older releases of transformers have no continuous batching.
    from . import _continuous_batching

    if device is None and not torch.version.hip:
        device = sorted({str(each.device) for each in model.parameters() if each.is_cuda}) or None
    return _continuous_batching.serve(model, device)
