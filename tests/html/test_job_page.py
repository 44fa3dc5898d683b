"""The page of a job's merged recordings."""


def test_a_job_has_tables_of_nodes_and_gpus(gpuerg, browser, page):
    gpuerg.use_fakes("nvml", gpus="idle=100;idle=50")
    for rank in "01":
        env = {"TORCHELASTIC_RUN_ID": "run7", "RANK": rank, "WORLD_SIZE": "2"}
        gpuerg("run", "--record", "%r.db", "sleep", 0.3, env=env)
    browser.open(page("report", "0.db", "1.db"))
    assert "job run7" in browser.texts("header")[0]
    assert len(browser.texts("#nodes tbody tr")) == 1
    assert len(browser.texts("#devices tbody tr")) == 2
    assert "more than the mean" in browser.texts("#devices")[0]
