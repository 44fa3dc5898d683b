"""Real PyTorch, on the processor. It is slow to import, so each program checks several things."""


def test_the_package_and_the_stand_in_use_pytorchs_own_names(real_torch):
    real_torch("""
        import inspect, runpy, helpers
        from gpuerg import _frameworks

        # The package takes a missing name for a framework that is not running.
        assert not _frameworks.Torch().is_running() and not _frameworks.TorchXpu().is_running()
        inspect.signature(torch.xpu.synchronize).bind()
        for backend in (torch.cuda, torch.xpu):
            inspect.signature(backend.memory_reserved).bind(0)
            assert backend.device_count() == 0 and backend.current_device
        for name in ("synchronize", "current_stream"):
            inspect.signature(getattr(torch.cuda, name)).bind(0)
        assert hasattr(torch.cuda.Stream, "cuda_stream") or not torch.backends.cuda.is_built()

        stand_in = runpy.run_path(helpers.__file__.replace("helpers", "torch"))
        for part in ("cuda", "version"):
            assert set(vars(stand_in[part])) <= set(dir(getattr(torch, part)))
    """)


def test_a_training_loop_is_measured_and_unchanged(real_torch):
    program = """
        class Samples(torch.utils.data.Dataset):
            def __len__(self):
                return 8

            def __getitem__(self, index):
                with gpuerg.measure("load") as loading:  # in a forked worker
                    pass
                assert loading.devices
                return torch.full([4], index / 8)

        class Model(torch.nn.Linear):
            @gpuerg.measure("forward", device=torch.device("cuda", 1))
            def forward(self, batch):
                work(0.3, gpu=1)
                return super().forward(batch)

        def train(model):
            optimiser = torch.optim.SGD(model.parameters(), lr=0.1)
            for batch in torch.utils.data.DataLoader(Samples(), batch_size=2, num_workers=1):
                optimiser.zero_grad()
                model(batch).square().mean().backward()
                optimiser.step()
            return model.weight

        model, plain = Model(4, 1), torch.nn.Linear(4, 1)
        plain.load_state_dict(model.state_dict())
        with gpuerg.measure("epoch") as epoch:
            weights = train(model)
        assert torch.equal(weights, train(plain))
        check_energy(epoch, 1.2, boards=2)
        check_energy(gpuerg.total("forward"), 1.2)

        def step():
            work(0.02)
            return plain(torch.ones(4))

        check_energy(gpuerg.bench(step, device=torch.device("cuda:0"), max_seconds=2), 0.02)
        assert not torch.cuda.is_initialized()
    """
    real_torch(program, FAKE_GPUS="name=first;name=second", PYTHONWARNINGS="ignore:This process")


def test_a_region_in_compiled_code_is_measured_at_every_call(real_torch):
    real_torch("""
        @torch.compile(backend="eager")
        def step(values):
            with gpuerg.measure("step"):
                load(0.3)
                return values.sin() + 1

        load = torch.compiler.disable(work)
        for _ in range(3):
            assert torch.equal(step(torch.zeros(2)), torch.ones(2))
        check_energy(gpuerg.total("step"), 0.9)
    """)
