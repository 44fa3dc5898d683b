/* Contexts, queues, buffers, programs, launches and events, alike on each framework. */
#include "scenario.h"

#include "fakes/board/board.h"

#include <gpuerg_private.h>

/* Static, since a transfer that failed may yet happen. */
static int written[WORDS], found[WORDS];

static void expect_words(const workbench *bench, erg_buffer *buffer, const int *expected) {
    if (OK(erg_buffer_read(bench->queue, buffer, 0, found, sizeof found)) &&
        OK(erg_queue_finish(bench->queue)))
        EXPECT(memcmp(found, expected, sizeof found) == 0);
}

static void fill(const workbench *bench, const int pattern[4], size_t pattern_bytes) {
    int expected[WORDS];
    for (size_t i = 0; i < WORDS; i++)
        expected[i] = pattern[i % (pattern_bytes / sizeof(int))];
    if (OK(erg_buffer_fill(bench->queue, bench->buffer, 0, pattern, pattern_bytes, sizeof found)))
        expect_words(bench, bench->buffer, expected);
}

static void transfer(const workbench *bench) {
    static const int patterns[][4] = {{0}, {1}, {1, 2, 3, 4}};
    for (size_t i = 0; i < 3; i++)
        fill(bench, patterns[i], i < 2 ? sizeof(int) : sizeof patterns[i]);
    for (int i = 0; i < WORDS; i++)
        written[i] = i;
    erg_buffer *other = NULL, *borrowed = NULL;
    if (OK(erg_buffer_create(bench->context, sizeof written, &other)) &&
        OK(erg_buffer_borrow(bench->context, erg_buffer_native(other), sizeof written,
                             &borrowed)) &&
        OK(erg_buffer_write(NULL, borrowed, 0, written, sizeof written)) &&
        OK(erg_buffer_copy(bench->queue, bench->buffer, 0, other, 0, sizeof written)))
        expect_words(bench, bench->buffer, written);
    erg_buffer_destroy(borrowed);
    erg_buffer_destroy(other);
    void *pinned;
    if (OK(erg_pinned_alloc(bench->context, sizeof written, &pinned)))
        erg_pinned_free(bench->context, memcpy(pinned, written, sizeof written));
}

static void describe(erg_kernel *kernel) {
    if (OK(erg_kernel_check_type(kernel, 0, ERG_TYPE_I32, true)))
        TEXT_FACT(erg_type_name(ERG_TYPE_I32));
    erg_kernel_resources resources = ERG_INIT(erg_kernel_resources);
    if (OK(erg_kernel_get_resources(kernel, &resources))) {
        FACT(resources.registers);
        FACT(resources.max_threads_per_block);
        FACT(resources.static_shared_bytes);
    }
    erg_kernel_demand demand = ERG_INIT(erg_kernel_demand);
    if (OK(erg_kernel_get_demand(kernel, &demand))) {
        FACT(demand.registers);
        FACT(demand.shared_bytes);
    }
}

static void fill_constants(erg_kernel *kernel) {
    char names[ERG_NAME_SIZE];
    if (OK(erg_kernel_set_constant(kernel, "taps", written, 8)) &&
        OK(erg_kernel_zero_constants(kernel, names)))
        EXPECT(strcmp(names, "gain") == 0);
}

static void time_launch(const workbench *bench, double least_seconds) {
    erg_event *start = NULL, *end = NULL;
    double before = erg_now(), seconds, ended_at;
    if (OK(erg_event_record(bench->queue, &start)) &&
        OK(erg_launch(bench->queue, bench->kernel, &one_block)) &&
        OK(erg_event_record(bench->queue, &end)) && OK(erg_event_wait(end)) &&
        OK(erg_event_query(start)) && OK(erg_event_elapsed(start, end, &seconds))) {
        EXPECT(seconds >= 0.99 * least_seconds && seconds <= erg_now() - before + 1e-3);
        if (OK(erg_event_time(end, &ended_at)))
            EXPECT(ended_at >= before - 0.05 && ended_at <= erg_now());
    }
    erg_event_destroy(start);
    erg_event_destroy(end);
}

static void launch_as_span(const workbench *bench) {
    erg_span *span;
    if (OK(erg_launch_span(bench->queue, bench->kernel, &one_block, &span))) {
        OK(erg_queue_finish(bench->queue));
        erg_span_is_ready(span);
        erg_span_release(span);
    }
}

static void use(const workbench *bench, double least_seconds) {
    transfer(bench);
    describe(bench->kernel);
    time_launch(bench, least_seconds);
    launch_as_span(bench);
}

static void borrow(const workbench *bench, erg_framework framework, void *native) {
    erg_queue *borrowed;
    if (OK(erg_queue_borrow(bench->device, framework, native, &borrowed))) {
        OK(erg_queue_finish(borrowed));
        erg_queue_destroy(borrowed);
    }
}

static void load_only_kernel(const workbench *bench, erg_language language, const char *code) {
    erg_program_source source = {
        .size = sizeof source, .language = language, .code = code, .code_bytes = strlen(code)};
    erg_program *program;
    erg_kernel *kernel;
    if (!OK(erg_program_create(bench->context, &source, &program)))
        return;
    if (OK(erg_kernel_create(program, NULL, &kernel))) {
        TEXT_FACT(erg_kernel_name(kernel));
        erg_kernel_destroy(kernel);
    }
    erg_program_destroy(program);
}

static void refuse_broken_source(const workbench *bench, erg_language language) {
    erg_program_source source = {.size = sizeof source, .language = language, .code = "#error"};
    erg_program *program;
    EXPECT(erg_program_create(bench->context, &source, &program) != ERG_OK && !program);
}

/* The second build comes from the cache. */
static void build_twice(const workbench *bench, erg_language language, const char *code) {
    for (int i = 0; i < 2; i++)
        load_only_kernel(bench, language, code);
    refuse_broken_source(bench, language);
}

static void compile_without_a_device(void) {
    erg_program_source source = {.size = sizeof source, .language = ERG_LANGUAGE_CUDA, .code = ";"};
    source.kernels = (const char *[]){"work<1>"};
    source.kernel_count = 1;
    void *cubin;
    size_t cubin_bytes;
    if (OK(erg_program_compile_cuda(&source, "sm_90", &cubin, &cubin_bytes))) {
        FACT(cubin_bytes);
        free(cubin);
    }
}

void cuda_scenario(void) {
    workbench bench;
    if (workbench_open(&bench, ERG_FRAMEWORK_CUDA)) {
        use(&bench, fake_board_number(0, "kernel_seconds", 0));
        fill_constants(bench.kernel);
        borrow(&bench, ERG_FRAMEWORK_CUDA, erg_queue_native(bench.queue));
        borrow(&bench, ERG_FRAMEWORK_CUDA, NULL);
        /* Only the fake driver sees a kernel here, so it is asked for the name, as of a fatbin. */
        build_twice(&bench, ERG_LANGUAGE_CUDA, ".version 7.0\n// .entry _Z4workv() {}\n");
        /* The fake NVRTC refuses this one, which goes on to the fake nvcc. */
        build_twice(&bench, ERG_LANGUAGE_CUDA,
                    ".version 7.0\n// .entry _Z4workv() {}\n// #error __NVCC__\n");
        compile_without_a_device();
    }
    workbench_close(&bench);
}

void opencl_scenario(void) {
    static const char code[] = "kernel void work() {}";
    workbench bench;
    if (workbench_open(&bench, ERG_FRAMEWORK_OPENCL)) {
        use(&bench, fake_board_number(0, "kernel_seconds", 0));
        borrow(&bench, ERG_FRAMEWORK_OPENCL, erg_queue_native(bench.queue));
        build_twice(&bench, ERG_LANGUAGE_OPENCL_C, code);
        load_only_kernel(&bench, ERG_LANGUAGE_SPIRV, code);
    }
    workbench_close(&bench);
}

void level_zero_scenario(void) {
    workbench bench;
    if (workbench_open(&bench, ERG_FRAMEWORK_LEVEL_ZERO))
        use(&bench, 0);
    workbench_close(&bench);
    erg_device *intel_gpu;
    if (OK(erg_device_find_intel_gpu(&intel_gpu)))
        erg_device_release(intel_gpu);
}
