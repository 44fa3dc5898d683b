"""Real transformers and Lightning, on the processor. They are slow to import."""

import pytest


def test_hugging_face(real_trainers):
    program = """
        import copy, transformers
        from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments

        torch.manual_seed(0)
        config = GPT2Config(n_layer=1, n_head=1, n_embd=8, vocab_size=32, eos_token_id=None)
        plain = GPT2LMHeadModel(config)
        model = copy.deepcopy(plain)
        rows = [{"input_ids": ids, "labels": ids} for ids in torch.randint(32, (96, 16))]
        seen = []

        class Logger(transformers.TrainerCallback):
            def on_log(self, args, state, control, logs, **_):
                seen.append(dict(logs))

        def trainer_of(model):
            arguments = TrainingArguments(
                os.path.dirname(__file__), per_device_train_batch_size=4, num_train_epochs=2,
                gradient_accumulation_steps=2, logging_steps=4, eval_strategy="steps", eval_steps=9,
                save_strategy="no", disable_tqdm=True, use_cpu=True, report_to=[])
            return Trainer(model, arguments, train_dataset=rows, eval_dataset=rows[:4],
                           callbacks=[Logger()])

        trainer_of(plain).train()
        seen.clear()
        hook = model.register_forward_pre_hook(lambda m, _: work(0.2 if m.training else 2))
        trainer = trainer_of(model)
        gpuerg.transformers.attach(trainer)
        trainer.train()
        hook.remove()
        assert all(map(torch.equal, model.parameters(), plain.parameters()))
        total = gpuerg.total("step")
        assert (total.count, total.work_count, total.work_unit) == (24, 2 * 96 * 16, "token")
        check_energy(total, 24 * 0.4)
        assert total.seconds < 24 * 0.4 + 3.9, "it holds the evaluations"
        logs = [each for each in seen if "joules_per_step" in each]
        assert len(logs) == 7 and "joules_per_step" in trainer.state.log_history[-1]
        for each in logs:
            assert 0.95 * 168 < each["joules_per_step"] < 168 + 120 * 0.5, each
            assert each["joules_per_sample"] * 8 == each["joules_per_step"]
            assert each["joules_per_token"] * 128 == each["joules_per_step"]

        model.eval()
        mask = torch.tensor([[0, 0, 1, 1, 1, 1], [1] * 6])
        inputs = {"input_ids": torch.randint(32, (2, 6)), "attention_mask": mask}
        options = {"max_new_tokens": 9, "do_sample": False, "pad_token_id": 31}
        expected = model.generate(**inputs, **options)
        model.register_forward_pre_hook(
            lambda m, _, named: work(1 if named["input_ids"].shape[1] > 1 else 0.1),
            with_kwargs=True)
        output, energy = gpuerg.transformers.generate(model, **inputs, **options)
        assert torch.equal(output, expected)
        assert (energy.prefill.work_count, energy.decode.work_count) == (10, 16)
        check_energy(energy.prefill, 1)
        check_energy(energy.decode, 0.8)
        assert energy.decode.joules_per_unit == energy.decode.joules / 16
        assert str(energy).count("per token") == 2

        # The first sequence ends with its first token, and is padded from there on.
        end = int(expected[0, 6])
        assert end not in expected[1, 6:]
        _, energy = gpuerg.transformers.generate(
            model, **inputs, **options, eos_token_id=end, return_dict_in_generate=True)
        assert energy.decode.work_count == 8
        padded = torch.tensor([[31, 31, 31, 4, 5, 6], [1, 2, 3, 4, 5, 6]])
        for end, tokens in ((30, 9), (31, 12)):
            _, energy = gpuerg.transformers.generate(model, padded, **options, eos_token_id=end)
            assert energy.prefill.work_count == tokens
        with raises(ValueError, "paged"):
            gpuerg.transformers.generate(model, **inputs, cache_implementation="paged")
        with raises(ValueError, "assisted"):
            gpuerg.transformers.generate(model, **inputs, assistant_model=plain)
    """
    real_trainers(program)


LIGHTNING = """
    import logging, lightning
    from lightning.pytorch.loggers import Logger

    logging.disable(logging.WARNING)

    class Memory(Logger):
        name, version, logs = "", 0, []

        def log_hyperparams(self, *_):
            pass

        def log_metrics(self, metrics, step):
            self.logs.append((step, metrics))

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer = torch.nn.Linear(4, 1)

        def training_step(self, batch):
            work(0.2) if self.global_rank == 0 else time.sleep(0.2)
            return self.layer(batch[0]).sum()

        def validation_step(self, batch):
            work(2)

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), lr=0.1)

    def batches(count):
        samples = torch.utils.data.TensorDataset(torch.ones(4 * count, 4))
        return torch.utils.data.DataLoader(samples, batch_size=4)

    def trainer(**options):
        return lightning.Trainer(
            callbacks=[gpuerg.lightning.EnergyCallback()], logger=Memory(), accelerator="cpu",
            enable_checkpointing=False, enable_progress_bar=False, enable_model_summary=False,
            num_sanity_val_steps=0, log_every_n_steps=5, **options)
"""


def test_lightning(real_trainers):
    program = """
    options = {"max_epochs": 2, "accumulate_grad_batches": 2, "val_check_interval": 9}
    trainer(**options).fit(Model(), batches(20), batches(1))
    assert [step for step, _ in Memory.logs] == [4, 9, 14, 19, 19]
    for _, each in Memory.logs:
        assert 0.95 * 168 < each["joules_per_step"] < 168 + 120 * 0.5, each
        assert each["joules_per_sample"] * 8 == each["joules_per_step"]
        assert "joules_per_token" not in each
    total = gpuerg.total("step")
    assert (total.work_count, total.work_unit) == (160, "sample")
    check_energy(total, 40 * 0.2)
    """
    real_trainers(LIGHTNING + program)


@pytest.mark.real_time
def test_ranks_count_a_gpu_once_and_all_their_samples(real_trainers):
    program = """
    from lightning.pytorch.callbacks import LambdaCallback

    def check(trainer, _):
        if trainer.global_rank > 0:
            with raises(gpuerg.NotFoundError, "step"):
                gpuerg.total("step")
            return
        total = gpuerg.total("step")
        ((_, logged),) = Memory.logs
        assert abs(4 * logged["joules_per_step"] - total.joules) <= total.joules_error
        assert logged["joules_per_sample"] * 8 == logged["joules_per_step"]

    ranks = trainer(max_epochs=1, devices=2, strategy="ddp_fork", limit_val_batches=0)
    ranks.callbacks.append(LambdaCallback(on_train_end=check))
    ranks.fit(Model(), batches(8))
    """
    real_trainers(LIGHTNING + program, GLOO_SOCKET_IFNAME="lo")


def test_steps_are_ordered_on_the_current_stream_without_a_wait(real_torch):
    real_torch("""
        import fake_cuda
        from gpuerg._training import StepMeter

        streams = fake_cuda.CurrentStreams()
        streams[0].launch(0.001)
        asked = []
        torch.cuda.is_initialized = fake_cuda.is_started
        torch.cuda.current_stream = lambda index: asked.append(index) or streams[index]
        torch.cuda.is_current_stream_capturing = lambda: False
        torch.cuda.synchronize = fake_cuda.synchronize

        meter = StepMeter()
        for step in range(40):
            meter.begin()
            meter.count({"input_ids": torch.zeros(2, 8)})
            streams[0].launch(0.1)
            meter.end()
            if step == 19:
                time.sleep(3)
                streams[0] = fake_cuda.Stream()
        metrics, total = meter.metrics(waits=True), gpuerg.total("step")
        assert not fake_cuda.waits and len(asked) < 20
        assert (total.count, total.work_count) == (40, 640)
        check_energy(total, 4)
        assert abs(40 * metrics["joules_per_step"] - total.joules) <= total.joules_error
        assert metrics["joules_per_token"] * 16 == metrics["joules_per_step"]
    """)


def test_tokens_and_samples_are_counted_without_padding(real_torch):
    real_torch("""
        from gpuerg._training import StepMeter

        def count(ids, unit="token", **others):
            batch = {"input_ids": ids, **others}
            meter = StepMeter()
            meter.begin()
            meter.count({key: torch.tensor(value) for key, value in batch.items()})
            work(0.2)
            meter.end()
            metrics = meter.metrics(waits=True)
            return round(metrics["joules_per_step"] / metrics[f"joules_per_{unit}"], 6)

        ids, no = [[5, 9, 6, 9, 9, 9], [1, 2, 3, 4, 5, 6]], -100
        assert count(ids) == count(ids, labels=ids) == count(ids, labels=[0, 1]) == 12
        assert count(ids, attention_mask=[[0, 0, 1, 1, 1, 1], [1] * 6]) == 10
        assert count(ids, attention_mask=[[1, 1, 2, 2, 0, 0], [1, 2, 2, 3, 3, 3]]) == 10
        # Two tokens of a prompt, an answer that ends with the padding's id, and the padding.
        answers = [[no, no, 6, 9, no, no], [no, no, 3, 4, 5, 6]]
        assert count(ids, labels=answers) == 10
        assert count(ids, labels=answers, attention_mask=[[1] * 6] * 2) == 12
        assert count(ids[1:], "sample", position_ids=[[0, 1, 0, 1, 2, 0]]) == 3
    """)


def test_tokens_that_are_counted_on_the_gpu_are_not_waited_for(real_torch):
    real_torch("""
        from gpuerg._training import StepMeter

        events = []

        class Event:
            is_done = False

            def __init__(self, value):
                self.value, self.copy = value, torch.tensor(-1)

            def finish(self):
                self.is_done = True
                self.copy.fill_(self.value)

            def query(self):
                return self.is_done

            def synchronize(self):
                assert self.is_done or may_wait
                self.finish()

        class OnGpu(torch.Tensor):
            is_cpu, device = False, torch.device("cuda:0")

            def to(self, place, non_blocking):
                assert non_blocking
                events.append(Event(self.item()))
                return events[-1].copy

        class Stream:
            def record_event(self):
                return events[-1]

        torch.cuda.current_stream = lambda device: Stream()
        meter, may_wait = StepMeter(), False
        for step in range(6):
            meter.begin()
            for length in (step + 1, 2):
                mask = (torch.arange(8) < length)[None].as_subclass(OnGpu)
                meter.count({"input_ids": torch.zeros(1, 8), "attention_mask": mask})
            work(0.5)
            meter.end()
        for event in events[:5]:
            event.finish()
        time.sleep(2)
        first = meter.metrics()
        assert round(first["joules_per_step"] / first["joules_per_token"], 6) == 3.5
        may_wait = True
        last = meter.metrics(waits=True)
        assert round(last["joules_per_step"] / last["joules_per_token"], 6) == 6.5
        assert gpuerg.total("step").work_count == 21 + 12
    """)


def test_a_step_that_moves_to_further_gpus_is_left_out(real_torch):
    program = """
        import fake_cuda
        from gpuerg._training import StepMeter

        streams = fake_cuda.CurrentStreams()
        streams[0].launch(0.001)
        torch.cuda.is_initialized = fake_cuda.is_started
        torch.cuda.current_stream = streams.__getitem__
        torch.cuda.is_current_stream_capturing = lambda: False

        meter = StepMeter()
        for _ in range(3):
            meter.begin()
            meter.count(torch.zeros(2))
            for index in (0, 1):
                streams[index].launch(0.4)
            time.sleep(0.4)
            meter.end()
        assert abs(meter.metrics(waits=True)["joules_per_step"] / (2 * 420 * 0.4) - 1) < 0.1
    """
    real_torch(program, FAKE_GPUS="name=first;name=second")
