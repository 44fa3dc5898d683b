/* What only a fake CUDA driver can show: calls made, failures, drift and load. Runs on a recent
 * one and on one of CUDA 11. */
#include "base/files.h"
#include "fakes/board/board.h"
#include "runtime/timing.h"
#include "support/test.h"
#include "vendor/cuda.h"

#include <unistd.h>

static char log_path[] = "/tmp/gpuerg-cuda-log-XXXXXX",
            load_path[] = "/tmp/gpuerg-cuda-load-XXXXXX";
static erg_device *device;
static erg_context *context;
static erg_queue *queue;
static erg_kernel *kernel;
static const erg_range one = {{1}, {1}};

static void assert_logged(const char *call, int expected) {
    char *log;
    size_t bytes;
    assert_ok(ergi_file_read(log_path, &log, &bytes));
    int count = 0;
    for (const char *found = log; (found = strstr(found, call)); found++)
        count++;
    free(log);
    assert_that(count == expected, "%d calls of %s, not %d", count, call, expected);
}

static void clear_log(void) {
    assert_int_equal(truncate(log_path, 0), 0);
}

static int open_kernel(void **state) {
    erg_program_source source = {.size = sizeof source,
                                 .language = ERG_LANGUAGE_PTX,
                                 .code = ".version 4.0\n// fake: seconds=0.002 watts=300\n"
                                         ".entry _Z4workii(.param .u32 a, .param .u32 b) { ret; }"};
    erg_program *program;
    assert_ok(erg_context_create(device, ERG_FRAMEWORK_NONE, &context));
    assert_ok(erg_queue_create(context, &queue));
    assert_ok(erg_program_create(context, &source, &program));
    assert_ok(erg_kernel_create(program, NULL, &kernel));
    erg_program_destroy(program);
    for (unsigned i = 0; i < 2; i++)
        assert_ok(erg_kernel_set_scalar(kernel, i, &i, sizeof i));
    return 0;
}

static int close_kernel(void **state) {
    unsetenv("FAKE_CUDA_FAIL");
    assert_ok(erg_queue_finish(queue));
    clear_log();
    erg_context_destroy(context);
    erg_queue_destroy(queue);
    erg_kernel_destroy(kernel);
    assert_logged("cuDevicePrimaryCtxRelease", 1);
    return 0;
}

static void listing_creates_no_context(void **state) {
    erg_device_info info = ERG_INIT(erg_device_info);
    assert_ok(erg_device_default(&device));
    assert_ok(erg_device_get_info(device, &info));
    assert_string_equal(info.compute_capability, "9.0");
    assert_int_equal(info.compute_units, 132);
    assert_logged("Ctx", 0);
}

static void launch_timed(void) {
    erg_event *start, *end;
    assert_ok(ergi_launch_timed(queue, kernel, &one, &start, &end));
    erg_event_destroy(start);
    erg_event_destroy(end);
}

static void launches_make_no_needless_call(void **state) {
    ergi_cu_context native = erg_context_native(context);
    assert_int_equal(ergi_cuda.cuCtxPushCurrent_v2(native), 0);
    launch_timed();
    clear_log();
    assert_ok(erg_launch(queue, kernel, &one));
    launch_timed();
    assert_logged("cuCtxGetCurrent", 2);
    assert_logged("cuLaunchKernel", 2);
    assert_logged("cuEventRecord", 2);
    assert_logged("\n", 6);
    assert_int_equal(ergi_cuda.cuCtxPopCurrent_v2(&native), 0);
}

static void a_batch_is_one_graph_that_loads_the_board(void **state) {
    double before = erg_now();
    ergi_batch *batch;
    erg_event *end;
    clear_log();
    assert_ok(ergi_batch_create(queue, kernel, &one, 10, &batch));
    assert_ok(ergi_batch_submit(batch, &end));
    assert_ok(erg_event_wait(end));
    double after = erg_now();
    fake_board_state from = fake_board_at(0, before), to = fake_board_at(0, after);
    assert_near(to.joules - from.joules - 120 * (after - before), 10 * 0.002 * 300, 1e-3);
    assert_logged("cuGraphLaunch", 1);
    assert_logged("cuLaunchKernel", 0);
    erg_event_destroy(end);
    ergi_batch_destroy(batch);
}

static void drift_is_corrected(void **state) {
    erg_event *event;
    usleep(300000);
    double before = erg_now(), time;
    assert_ok(erg_event_record(queue, &event));
    double after = erg_now();
    usleep(300000);
    assert_ok(erg_event_time(event, &time));
    /* Uncorrected, it would be 3 ms off. */
    assert_near(time, (before + after) / 2, (after - before) / 2 + 1e-3);
    erg_event_destroy(event);
}

static void a_missing_argument_never_crashes(void **state) {
    erg_program_source source = {.size = sizeof source,
                                 .language = ERG_LANGUAGE_PTX,
                                 .code = ".version 4.0\n.entry k(.param .b8 a[4000]) { ret; }"};
    erg_program *program;
    erg_kernel *bare;
    assert_ok(erg_program_create(context, &source, &program));
    assert_ok(erg_kernel_create(program, "k", &bare));
    assert_status(erg_launch(queue, bare, &one),
                  ergi_cuda.cuFuncGetParamInfo ? ERG_ERROR_INVALID_ARGUMENT : ERG_OK);
    erg_kernel_destroy(bare);
    erg_program_destroy(program);
}

static void large_shared_memory_opts_in(void **state) {
    assert_ok(erg_kernel_set_local(kernel, 2, 100000));
    assert_ok(erg_launch(queue, kernel, &one));
}

static void failures_are_named(void **state) {
    erg_buffer *buffer;
    erg_context *other;
    erg_event *start, *end;
    ergi_batch *batch;
    setenv("FAKE_CUDA_FAIL", "cuMemAlloc_v2:2", 1);
    assert_fails(erg_buffer_create(context, 8, &buffer), ERG_ERROR_OUT_OF_MEMORY, "OUT_OF_MEMORY");
    setenv("FAKE_CUDA_FAIL", "cuStreamSynchronize:700", 1);
    assert_fails(erg_launch(NULL, kernel, &one), ERG_ERROR_LAUNCH, "ILLEGAL_ADDRESS");
    setenv("FAKE_CUDA_FAIL", "cuLaunchKernel:1", 1);
    assert_fails(ergi_launch_timed(queue, kernel, &one, &start, &end), ERG_ERROR_LAUNCH, "work");
    setenv("FAKE_CUDA_FAIL", "cuGraphInstantiate_v2:2", 1);
    assert_fails(ergi_batch_create(queue, kernel, &one, 2, &batch), ERG_ERROR_OUT_OF_MEMORY,
                 "graph");
    setenv("FAKE_CUDA_FAIL", "cuDevicePrimaryCtxRetain:2", 1);
    assert_fails(erg_context_create(device, ERG_FRAMEWORK_NONE, &other), ERG_ERROR_OUT_OF_MEMORY,
                 "CUDA context");
    setenv("FAKE_CUDA_FAIL", "cuStreamCreateWithPriority:999", 1);
    assert_fails(erg_context_create(device, ERG_FRAMEWORK_CUDA, &other), ERG_ERROR_DRIVER, "999");
}

#define WITH_KERNEL(test) cmocka_unit_test_setup_teardown(test, open_kernel, close_kernel)

int main(void) {
    close(mkstemp(log_path));
    close(mkstemp(load_path));
    setenv("FAKE_CUDA_LOG", log_path, 1);
    setenv("FAKE_GPU_LOAD", load_path, 1);
    setenv("FAKE_GPUS", "drift=10000", 1);
    unsetenv("CUDA_VISIBLE_DEVICES");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(listing_creates_no_context),
        WITH_KERNEL(launches_make_no_needless_call),
        WITH_KERNEL(a_batch_is_one_graph_that_loads_the_board),
        WITH_KERNEL(drift_is_corrected),
        WITH_KERNEL(a_missing_argument_never_crashes),
        WITH_KERNEL(large_shared_memory_opts_in),
        WITH_KERNEL(failures_are_named),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    erg_device_release(device);
    unlink(log_path);
    unlink(load_path);
    return failures;
}
