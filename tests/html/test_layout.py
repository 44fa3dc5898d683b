"""Long figures and names can be read whole."""

CLIPPED = "[...document.querySelectorAll('%s')].map((e) => e.scrollWidth > e.clientWidth)"


def test_a_small_cost_and_a_deep_range_fit(gpuerg, browser, page):
    program = gpuerg.use_fakes("nvml", "cuda", "cupti").build / "tests" / "bin" / "traced_program"
    steps = [f"push:{'outer' * 12}", "push:inner", "kernel:k:0.01:300"]
    options = ["--by", "range", "--price", "0.0000003"]
    browser.open(page("profile", *options, program, *steps))
    assert browser(CLIPPED % ".figure b") == [False] * 6
    assert browser(CLIPPED % "#ranges .name") == [False] * 3
