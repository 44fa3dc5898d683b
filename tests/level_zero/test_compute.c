/* What is peculiar to Level Zero. The conformance suite covers the rest. */
#include "level_zero/scenario.h"

#include "base/clock.h"

#include <pthread.h>
#include <stdio.h>

enum { COUNT = 64 };

static const erg_range one_block = {.grid = {1}, .block = {COUNT}};

static erg_context *context;
static erg_queue *queue;

static void open_gpu(void) {
    erg_device *device;
    assert_ok(erg_device_find_intel_gpu(&device));
    assert_ok(erg_context_create(device, ERG_FRAMEWORK_NONE, &context));
    erg_device_release(device);
    assert_int_equal(erg_context_framework(context), ERG_FRAMEWORK_LEVEL_ZERO);
    assert_ok(erg_queue_create(context, &queue));
}

static void close_gpu(void) {
    erg_queue_destroy(queue);
    erg_context_destroy(context);
}

static erg_program_source source_of(erg_language language, const void *code, size_t bytes) {
    erg_program_source source = ERG_INIT(erg_program_source);
    source.language = language;
    source.code = code;
    source.code_bytes = bytes;
    source.name = "test module";
    return source;
}

static erg_program_source spirv(const char *file) {
    static char code[65536];
    FILE *stream = fopen(fake_path(file), "rb");
    if (!stream)
        skip_scenario("no SPIR-V; install clang-15 and llvm-spirv-15");
    size_t bytes = fread(code, 1, sizeof code, stream);
    fclose(stream);
    return source_of(ERG_LANGUAGE_SPIRV, code, bytes);
}

static erg_program_source native(void) {
    static const char code[] = "native triple_and_add pause ";
    return source_of(ERG_LANGUAGE_NATIVE, code, sizeof code);
}

static erg_kernel *kernel_of(erg_program_source source, const char *name) {
    erg_program *program;
    erg_kernel *kernel;
    assert_ok(erg_program_create(context, &source, &program));
    assert_ok(erg_kernel_create(program, name, &kernel));
    erg_program_destroy(program);
    return kernel;
}

static void queue_pause(erg_queue *on, erg_kernel *pause, double seconds) {
    uint32_t microseconds = (uint32_t)lround(seconds * 1e6);
    assert_ok(erg_kernel_set_scalar(pause, 0, &microseconds, sizeof microseconds));
    assert_ok(erg_launch(on, pause, &one_block));
}

/* Any other order gives another number. Everything is destroyed while it is still queued. */
static void check_order(erg_program_source source) {
    erg_kernel *kernel = kernel_of(source, "triple_and_add");
    uint32_t data[COUNT] = {0};
    erg_buffer *buffer;
    assert_ok(erg_buffer_create(context, sizeof data, &buffer));
    assert_ok(erg_buffer_fill(queue, buffer, 0, &(uint32_t){1}, sizeof *data, sizeof data));
    assert_ok(erg_kernel_set_buffer(kernel, 0, buffer));
    for (uint32_t addend = 1; addend <= 3; addend++) {
        assert_ok(erg_kernel_set_scalar(kernel, 1, &addend, sizeof addend));
        assert_ok(erg_launch(queue, kernel, &one_block));
    }
    assert_ok(erg_buffer_read(queue, buffer, 0, data, sizeof data));
    erg_kernel_destroy(kernel);
    erg_buffer_destroy(buffer);
    assert_ok(erg_queue_finish(queue));
    for (size_t i = 0; i < COUNT; i++)
        assert_int_equal(data[i], ((1 * 3 + 1) * 3 + 2) * 3 + 3);
}

static void runs_spirv_in_order(void) {
    open_gpu();
    check_order(spirv("level_zero/kernels.spv"));
    close_gpu();
}

static void *check_native_order(void *unused) {
    for (int i = 0; i < 20; i++)
        check_order(native());
    return NULL;
}

static void runs_native_code_from_many_threads(void) {
    open_gpu();
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, check_native_order, NULL), 0);
    for (size_t i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    close_gpu();
}

static void assert_refused(erg_program_source source, const char *cause) {
    erg_program *program;
    assert_fails(erg_program_create(context, &source, &program), ERG_ERROR_COMPILE, cause);
    assert_contains(erg_last_error(), "test module");
}

static void explains_a_bad_module(void) {
    open_gpu();
    assert_refused(source_of(ERG_LANGUAGE_NATIVE, "foreign", 7), "not for this device");
    assert_refused(source_of(ERG_LANGUAGE_SPIRV, "kernel void text(void) {}", 25), "not SPIR-V");
    assert_refused(spirv("level_zero/unbuildable.spv"), "cannot compile unknown_to_the_driver");
    erg_program_source source = spirv("level_zero/kernels.spv");
    source.options = (const char *[]){"-O2", "-no-such-option"};
    source.option_count = 2;
    assert_refused(source, "bad options \"-O2 -no-such-option\"");
    source.options = (const char *[]){"-O2", "-fail-quietly"};
    assert_refused(source, "no doubles");
    source.code_bytes = 24; /* the header, and half an instruction */
    assert_refused(source, "cut short");
    close_gpu();
}

static void checks_arguments_against_the_spirv(void) {
    open_gpu();
    erg_kernel *kernel = kernel_of(spirv("level_zero/kernels.spv"), "every_kind");
    erg_buffer *buffer;
    assert_ok(erg_buffer_create(context, 16, &buffer));
    const char value[16] = {0};
    const erg_status refused = ERG_ERROR_INVALID_ARGUMENT;
    assert_fails(erg_kernel_set_scalar(kernel, 0, value, 8), refused, "a buffer, not a scalar");
    assert_fails(erg_kernel_set_local(kernel, 1, 8), refused, "a buffer, not local memory");
    assert_fails(erg_kernel_set_buffer(kernel, 2, buffer), refused, "local memory, not a buffer");
    assert_fails(erg_kernel_set_local(kernel, 2, 65537), refused, "the device's 65536");
    assert_fails(erg_kernel_set_buffer(kernel, 3, buffer), refused, "a scalar, not a buffer");
    assert_fails(erg_kernel_set_scalar(kernel, 3, value, 4), refused, "8 bytes, not 4");
    assert_fails(erg_kernel_set_scalar(kernel, 5, value, 12), refused, "16 bytes, not 12");
    assert_fails(erg_kernel_set_buffer(kernel, 6, buffer), refused, "a scalar, not a buffer");
    assert_status(erg_kernel_set_buffer(kernel, 7, buffer), refused);

    assert_ok(erg_kernel_set_buffer(kernel, 0, buffer));
    assert_ok(erg_kernel_set_buffer(kernel, 1, buffer));
    assert_ok(erg_kernel_set_local(kernel, 2, 65536));
    assert_ok(erg_kernel_set_scalar(kernel, 3, value, 8));
    for (unsigned index = 4; index < 7; index++)
        assert_ok(erg_kernel_set_scalar(kernel, index, value, 16));
    assert_ok(erg_launch(NULL, kernel, &one_block));
    assert_fails(erg_launch(NULL, kernel, &(erg_range){.grid = {1, 65536}, .block = {1}}),
                 ERG_ERROR_LAUNCH, "a grid of 1x65536x1");
    erg_buffer_destroy(buffer);
    erg_kernel_destroy(kernel);
    close_gpu();
}

static void fills_with_a_pattern_too_long_for_the_engine(void) {
    open_gpu();
    char text[57] = "";
    erg_buffer *buffer;
    assert_ok(erg_buffer_create(context, 56, &buffer));
    assert_ok(erg_buffer_fill(queue, buffer, 0, "-", 1, 56));
    assert_ok(erg_buffer_fill(queue, buffer, 8, "abcdefgh", 8, 40));
    assert_ok(erg_buffer_read(queue, buffer, 0, text, 56));
    assert_ok(erg_queue_finish(queue));
    assert_string_equal(text, "--------abcdefghabcdefghabcdefghabcdefghabcdefgh--------");
    erg_buffer_destroy(buffer);
    close_gpu();
}

/* The fake's counter wraps during the second pause, if the machine keeps up. */
static void times_events(void) {
    open_gpu();
    erg_kernel *pause = kernel_of(native(), "pause");
    erg_event *start;
    erg_event *end;
    double before = erg_now();
    queue_pause(queue, pause, 0.3);
    assert_ok(erg_event_record(queue, &start));
    queue_pause(queue, pause, 0.3);
    assert_ok(erg_event_record(queue, &end));
    /* Only a host that fell behind can have left a gap. */
    double gap = fmax(erg_now() - before - 0.3, 0);
    assert_ok(erg_queue_finish(queue));
    double after = erg_now();

    double seconds;
    assert_ok(erg_event_elapsed(start, end, &seconds));
    assert_near(seconds, 0.3 + gap / 2, gap / 2 + 1e-6);
    double backwards;
    assert_ok(erg_event_elapsed(end, start, &backwards));
    assert_near(backwards, -seconds, 1e-9);
    double time;
    assert_ok(erg_event_time(end, &time));
    double slack = erg_now() - after + 1e-3;
    assert_near(time, (before + 0.6 + after) / 2, (after - before - 0.6) / 2 + slack);
    erg_event_destroy(start);
    erg_event_destroy(end);
    erg_kernel_destroy(pause);
    close_gpu();
}

static void counts_whole_turns_of_the_counter(void) {
    open_gpu();
    erg_event *events[2];
    double bounds[2][2];
    for (size_t i = 0; i < 2; i++) {
        ergi_sleep_until(erg_now() + 0.5 * (double)i);
        bounds[i][0] = erg_now();
        assert_ok(erg_event_record(queue, &events[i]));
        bounds[i][1] = erg_now();
    }
    double least = bounds[1][0] - bounds[0][1];
    double most = bounds[1][1] - bounds[0][0];
    double seconds;
    assert_ok(erg_event_elapsed(events[0], events[1], &seconds));
    assert_near(seconds, (least + most) / 2, (most - least) / 2 + 1e-6);
    erg_event_destroy(events[0]);
    erg_event_destroy(events[1]);
    close_gpu();
}

static void reuses_events_only_once_they_have_happened(void) {
    open_gpu();
    erg_kernel *pause = kernel_of(native(), "pause");
    for (int round = 0; round < 3; round++) {
        queue_pause(queue, pause, 0.02);
        erg_event *event = NULL;
        for (int i = 0; i < 150; i++) {
            erg_event_destroy(event);
            assert_ok(erg_event_record(queue, &event));
        }
        assert_ok(erg_event_wait(event));
        assert_ok(erg_event_query(event));
        erg_event_destroy(event);
    }
    erg_kernel_destroy(pause);
    close_gpu();
}

static void reports_a_lost_device(void) {
    unsetenv("FAKE_ZE_CHECK_LEAKS"); /* what the device may still use is not freed */
    open_gpu();
    erg_buffer *buffer;
    assert_ok(erg_buffer_create(context, 4, &buffer));
    assert_ok(erg_buffer_fill(queue, buffer, 0, "", 1, 4));
    assert_fails(erg_queue_finish(queue), ERG_ERROR_DRIVER, "the device hung or was reset");
    erg_buffer_destroy(buffer);
    close_gpu();
}

static void builtin_kernels_need_opencl(void) {
    open_gpu();
    erg_kernel *kernel;
    erg_builtin_launch launch = ERG_INIT(erg_builtin_launch);
    assert_fails(erg_builtin_create(context, "copy", 1, &kernel, &launch), ERG_ERROR_UNSUPPORTED,
                 "intel-opencl-icd");
    erg_framework framework;
    assert_int_not_equal(erg_builtin_framework(erg_context_device(context), &framework), ERG_OK);
    assert_contains(erg_last_error(), "intel-opencl-icd");
    close_gpu();
}

static void each_language_finds_its_framework(void) {
    use_fake_opencl();
    open_gpu();
    erg_framework framework;
    assert_ok(erg_builtin_framework(erg_context_device(context), &framework));
    assert_int_equal(framework, ERG_FRAMEWORK_OPENCL);
    assert_ok(erg_language_framework(ERG_LANGUAGE_SPIRV, erg_context_device(context), &framework));
    assert_int_equal(framework, ERG_FRAMEWORK_LEVEL_ZERO);
    close_gpu();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENARIO(runs_spirv_in_order, REAL_LOADER, "driver=1"),
        SCENARIO(runs_spirv_in_order, RECENT_LOADER, "api=9"),
        SCENARIO(runs_native_code_from_many_threads, REAL_LOADER, "name=Arc"),
        SCENARIO(explains_a_bad_module, REAL_LOADER, "name=Arc"),
        SCENARIO(explains_a_bad_module, RECENT_LOADER, "name=Arc"),
        SCENARIO(checks_arguments_against_the_spirv, REAL_LOADER, "name=Arc"),
        SCENARIO(fills_with_a_pattern_too_long_for_the_engine, REAL_LOADER, "pattern=4"),
        SCENARIO(times_events, REAL_LOADER, "timer_bits=32"),
        SCENARIO(times_events, REAL_LOADER, "timer_bits=64,no_clock"),
        SCENARIO(times_events, REAL_LOADER, "api=1,timer=12.5e6"),
        SCENARIO(counts_whole_turns_of_the_counter, REAL_LOADER, "timer_bits=22"),
        SCENARIO(reuses_events_only_once_they_have_happened, REAL_LOADER, "name=Arc"),
        SCENARIO(builtin_kernels_need_opencl, REAL_LOADER, "name=Arc"),
        SCENARIO(each_language_finds_its_framework, REAL_LOADER, "icd_vendor=32902"),
        SCENARIO(reports_a_lost_device, REAL_LOADER, "lost"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
