"""Joules per step, sample and token in Lightning's loggers.

Trainer(callbacks=[gpuerg.lightning.EnergyCallback()])
"""

import sys
from typing import Any

from ._training import StepMeter

# Each of Lightning's two packages refuses the other's callbacks.
if "pytorch_lightning" in sys.modules and "lightning.pytorch" not in sys.modules:
    from pytorch_lightning import Callback
else:
    from lightning.pytorch import Callback


class EnergyCallback(Callback):
    """Logs every `log_every_n_steps` steps of the optimizer, and at the end."""

    _meter: StepMeter | None = None
    _global_step = _steps = 0

    def __getstate__(self) -> dict[str, Any]:
        return {}

    def on_train_start(self, trainer: Any, module: Any) -> None:
        sampling = getattr(trainer.strategy, "distributed_sampler_kwargs", None) or {}
        copies = trainer.world_size // sampling.get("num_replicas", trainer.world_size)
        self._meter = StepMeter(trainer.strategy.root_device, copies)
        self._global_step = self._steps = trainer.global_step

    def on_train_batch_start(self, trainer: Any, module: Any, batch: Any, index: int) -> None:
        if self._meter:
            self._meter.begin()
            self._meter.count(batch)

    def on_train_batch_end(self, trainer: Any, *_: Any) -> None:
        if not self._meter or trainer.global_step == self._global_step:
            return
        self._global_step = trainer.global_step
        self._steps += 1
        self._meter.end()
        if not trainer.is_last_batch and trainer.global_step != trainer.max_steps:
            self._meter.begin()
        if trainer.log_every_n_steps and self._steps % trainer.log_every_n_steps == 0:
            self._log(trainer, self._meter.metrics())

    def _pause(self, *_: Any) -> None:
        if self._meter:
            self._meter.pause()

    on_validation_start = on_save_checkpoint = on_train_epoch_end = _pause

    def on_exception(self, *_: Any) -> None:
        if self._meter:
            self._meter.pause()
            self._meter.finish_counts(waits=True)

    def on_train_end(self, trainer: Any, module: Any) -> None:
        if self._meter:
            self._meter.pause()
            self._log(trainer, self._meter.metrics(waits=True))
        self._meter = None

    def _log(self, trainer: Any, metrics: dict[str, float]) -> None:
        # LightningModule.log() would copy each number to the GPU, and wait to read it back.
        for logger in trainer.loggers if metrics else ():
            logger.log_metrics(metrics, step=self._steps - 1)
