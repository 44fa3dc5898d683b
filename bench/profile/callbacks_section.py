"""How much the callbacks slow a step of 50 ms, in Trainer and in Lightning, which log every step.

The step is a kernel that spins, since real work drifts by more than the target. The host waits for
it before the callback's turn, so none of the callback's time hides behind the GPU.
"""

import contextlib
import io
import itertools
import logging
import os
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

os.environ["HF_HUB_OFFLINE"] = "1"
import lightning
import torch
import transformers
from harness.results import Row
from harness.session import Session
from harness.turns import mean_with_error
from lightning.pytorch.plugins.environments import LightningEnvironment

# The timed steps take a second, so they hold what the callbacks do once a second.
STEP_SECONDS, WARM_STEPS, TIMED_STEPS = 0.05, 2, 20
FULL_PAIRS, QUICK_PAIRS = 4, 2
TOKENS = 5
ROW = {"input_ids": torch.arange(8), "attention_mask": (torch.arange(8) < TOKENS).long()}
ROWS = [ROW] * (WARM_STEPS + TIMED_STEPS + 1)


def spinner() -> Callable[[], None]:
    def spin(cycles: int) -> float:
        start = time.monotonic()
        torch.cuda._sleep(cycles)
        torch.cuda.synchronize()
        return time.monotonic() - start

    cycles = 10**8
    for _ in range(3):
        cycles = round(cycles * STEP_SECONDS / spin(cycles))

    def step() -> None:
        spin(cycles)

    return step


class Net(torch.nn.Module):
    def __init__(self, work: Callable[[], None]) -> None:
        super().__init__()
        self.embedding = torch.nn.Embedding(8, 8)
        self.work = work
        self.starts: list[float] = []

    def forward(self, input_ids: Any, attention_mask: Any) -> dict[str, Any]:
        self.starts.append(time.monotonic())
        self.work()
        return {"loss": self.embedding(input_ids * attention_mask).sum()}

    def step_seconds(self) -> list[float]:
        return [end - start for start, end in itertools.pairwise(self.starts[WARM_STEPS:])]


def in_trainer(net: Net, folder: str, measures: bool) -> list[dict[str, float]]:
    import gpuerg.transformers

    arguments = transformers.TrainingArguments(
        folder,
        num_train_epochs=1,
        per_device_train_batch_size=1,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
    )
    trainer = transformers.Trainer(net, arguments, train_dataset=ROWS)
    if measures:
        gpuerg.transformers.attach(trainer)
    with contextlib.redirect_stdout(io.StringIO()):
        trainer.train()
    return list(trainer.state.log_history)


def in_lightning(net: Net, folder: str, measures: bool) -> list[dict[str, float]]:
    import gpuerg.lightning

    logs: list[dict[str, float]] = []

    class Logger(lightning.pytorch.loggers.CSVLogger):
        def log_metrics(self, metrics: dict[str, float], step: int | None = None) -> None:
            logs.append(metrics)
            super().log_metrics(metrics, step)

    class Module(lightning.LightningModule):
        def __init__(self) -> None:
            super().__init__()
            self.net = net

        def training_step(self, batch: Any) -> Any:
            return self.net(**batch)["loss"]

        def configure_optimizers(self) -> Any:
            return torch.optim.SGD(self.parameters(), lr=1e-3)

    trainer = lightning.Trainer(
        callbacks=[gpuerg.lightning.EnergyCallback()] if measures else [],
        logger=Logger(folder),
        max_epochs=1,
        devices=1,
        # Else Lightning would start MPI to look for a cluster, wherever mpi4py is installed.
        plugins=LightningEnvironment(),
        log_every_n_steps=1,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    trainer.fit(Module(), torch.utils.data.DataLoader(ROWS))
    return logs


def run(session: Session) -> None:
    sys.path.insert(0, str(session.build / "python"))
    logging.disable(logging.WARNING)
    work = spinner()
    rows = []
    details: dict[str, Any] = {}
    for name, train in (("Trainer", in_trainer), ("Lightning", in_lightning)):
        pairs = []
        for index in range(QUICK_PAIRS if session.quick else FULL_PAIRS):
            seconds = {}
            # The order alternates, which cancels a steady drift.
            for measures in (True, False) if index % 2 else (False, True):
                net = Net(work)
                with tempfile.TemporaryDirectory() as folder:
                    logs = [log for log in train(net, folder, measures) if "joules_per_step" in log]
                if bool(logs) != measures:
                    raise RuntimeError(f"{name} logged its energy {len(logs)} times")
                seconds[measures] = net.step_seconds()
                details[f"{name} log"] = logs[-1] if logs else details.get(f"{name} log")
            pairs.append((seconds[True], seconds[False]))
        slowdown, error = mean_with_error([sum(ours) / sum(alone) - 1 for ours, alone in pairs])
        rows.append(Row(f"{name}: the callback's slowdown", "%", slowdown, 0.005, ours_error=error))
        last = details[f"{name} log"]
        tokens = last["joules_per_step"] / last["joules_per_token"]
        rows.append(Row(f"{name}: tokens counted, error", "%", abs(tokens / TOKENS - 1), 1e-9))
        session.save(rows, logged=details, **{f"{name.lower()}_step_seconds": pairs})
