"""The requests of a server: marked by hand, and by real transformers on the processor."""


def test_requests_are_known_by_any_id(python):
    python("""
        with gpuerg.Server() as server:
            time.sleep(0.5)
            for _ in range(4):
                with server.step([("alone", 100, 0)]):
                    work(0.25)
            server.finish("alone")
            server.finish("never ran")
            assert server.take() == []
            (alone,) = server.take(wait=True)
            with server.step((key, 1, 50) for key in [("a", 1), 7, "alone"]):
                work(0.9)
        assert alone.id == "alone" and alone[3:] == (400, 0, "attributed", ())
        assert abs(alone.joules - 420) <= alone.joules_error < 30, alone
        together = server.take()
        assert [each.id for each in together] == [("a", 1), 7, "alone"]
        assert all(abs(each.joules - 126) <= each.joules_error for each in together), together
        check_energy(server, 1.9)
        totals = server.totals
        assert abs(totals.step_joules + totals.unassigned_joules - server.joules) < 1e-6
        assert totals[2:] == (4, 0) and server.costs.decode_token.count_so_far == 3
        with raises(ValueError, "stopped"):
            server.begin_step()
    """)


def test_a_bad_step_ends_and_marks_its_neighbours(python):
    python("""
        with gpuerg.Server() as server:
            with server.step([("good", 5, 0)]):
                work(0.1)
            for kind, cause, request in [
                (ValueError, "0 new", ("bad", 0, 0)),
                (TypeError, "integer", ("bad", 1.5, 0)),
                (ValueError, "unpack", ("bad", 1)),
            ]:
                with raises(kind, cause), server.step([request]):
                    work(0.01)
            with raises(ValueError, "no step has begun"):
                server.end_step([])
        (good,) = server.take()
        assert good.id == "good" and "lost_spans" in good.warning_codes
    """)


def test_without_a_sensor_a_request_is_unknown(python):
    program = """
        with gpuerg.Server() as server, server.step([("a", 5, 0)]):
            time.sleep(0.1)
        assert server.take() == [("a", None, None, 5, 0, None, ("no_sensor",))]
        assert server.costs.step.joules is None and server.totals[:2] == (None, None)
    """
    python(program, FAKE_GPUS="")


def test_results_that_nobody_takes_are_bounded(python):
    python("""
        with gpuerg.Server() as server:
            for first in range(0, 100_000, 1000):
                ids = range(first, first + 1000)
                with server.step((key, 10, 0) for key in ids):
                    work(0.3)
                for key in ids:
                    server.finish(key)
            assert len(server._numbers) + len(server._finished) < 10_000
        assert server.totals[2:] == (100_000, 100_000 - 65536)
        assert server.totals.unassigned_joules < 0.01 * server.joules, server.totals
        assert [each.id for each in server.take()] == list(range(100_000 - 65536, 100_000))
    """)


def test_continuous_batching(real_trainers):
    program = """
        import transformers
        from transformers import ContinuousBatchingConfig, GenerationConfig

        torch.manual_seed(0)
        config = transformers.LlamaConfig(
            vocab_size=32, hidden_size=16, intermediate_size=16, num_hidden_layers=1,
            num_attention_heads=1)
        model = transformers.LlamaForCausalLM(config).eval()
        prompts = [torch.randint(32, (length,)).tolist() for length in (3, 150, 20, 70, 9, 40)]
        settings = {
            "generation_config": GenerationConfig(max_new_tokens=12, eos_token_id=-1),
            "continuous_batching_config": ContinuousBatchingConfig(
                num_blocks=16, max_batch_tokens=64),
        }

        def generate():
            outputs = model.generate_batch(prompts, progress_bar=False, **settings)
            return {key: output.generated_tokens for key, output in outputs.items()}

        def load(module, arguments):
            if arguments[0].shape[1] != 16:  # which only finds the cache's shape
                seconds.append(0.1 + 0.004 * arguments[0].shape[1])
                work(seconds[-1])

        plain, seconds = generate(), []
        model.model.layers[0].register_forward_pre_hook(load)
        with gpuerg.transformers.serve(model) as server:
            with raises(gpuerg.Error, "already"):
                gpuerg.transformers.serve(model)
            assert generate() == plain
            requests = {each.id: each for each in server.take(wait=True)}
        assert set(requests) == set(plain) and server.take() == []
        for key, prompt in zip(plain, prompts):
            assert requests[key][3:5] == (len(prompt), 11), requests[key]
        contexts = sum(sum(range(len(prompt), len(prompt) + 11)) for prompt in prompts)
        assert contexts < server.costs.context_token.count_so_far < contexts + 600
        assert server.costs.step.count_so_far == len(seconds)
        joules = sum(each.joules for each in requests.values())
        assert 0.99 < joules / (420 * sum(seconds)) < 1.03, (joules, seconds)
        assert max(requests.values(), key=lambda each: each.joules).id == list(plain)[1]
        assert generate() == plain and server.totals.finished_requests == 6

        with (
            model.continuous_batching_context_manager(**settings) as manager,
            gpuerg.transformers.serve(model) as server,
        ):
            manager.add_request(prompts[0], "cancelled", max_new_tokens=1000, streaming=True)
            manager.get_result(timeout=60)
            manager.cancel_request("cancelled")
            time.sleep(5)
            (cancelled,) = server.take(wait=True)
            assert cancelled.id == "cancelled" and 0 < cancelled.joules < 420, cancelled

        # The real asynchronous loop, on a stand-in for a stream whose work ends at `busy_until`.
        from transformers.generation.continuous_batching import input_outputs

        busy_until = 0

        class Mark:
            time = 0

            def __init__(self, *arguments, **keywords): pass
            def wait_event(self, event): pass
            def synchronize(self): time.sleep(max(0, self.time - time.monotonic()))
            def record_event(self, event): self.time = event.time = busy_until

        def work(duration):
            global busy_until
            start = max(busy_until, time.monotonic())
            busy_until = start + duration
            with open(os.environ["FAKE_GPU_LOAD"], "a") as file:
                file.write(f"0 {start} {busy_until} 300\\n")

        torch.Event = input_outputs.create_device_stream = Mark
        input_outputs.ContinuousBatchingAsyncIOs._supported_device_types = ("cpu",)
        settings["continuous_batching_config"].use_async_batching = True
        seconds.clear()
        with (
            model.continuous_batching_context_manager(**settings) as manager,
            gpuerg.transformers.serve(model) as server,
        ):
            for prompt in prompts[:3]:
                manager.add_request(prompt, str(len(prompt)))
                assert len(manager.get_result(timeout=60).generated_tokens) == 12
                time.sleep(3)
            requests = server.take(wait=True)
        assert [each.id for each in requests] == [str(each.prefill_tokens) for each in requests]
        assert len(requests) == 3 and server.costs.step.count_so_far == len(seconds)
        joules = sum(each.joules for each in requests)
        assert 0.99 < joules / (420 * sum(seconds)) < 1.03, (joules, seconds)
    """
    real_trainers(program)
