#include "base/files.h"
#include "runtime/conformance.h"
#include "runtime/objects.h"
#include "vendor/cuda.h"

#include <gpuerg_private.h>

#include <dlfcn.h>

#define assert_cuda(call) assert_int_equal(ergi_cuda.call, ERGI_CUDA_SUCCESS)

static ergi_cu_context current_context(void) {
    ergi_cu_context context;
    assert_cuda(cuCtxGetCurrent(&context));
    return context;
}

static int make_current(void **state) {
    return (int)ergi_cuda.cuCtxPushCurrent_v2(erg_context_native(target.context));
}

static int make_none_current(void **state) {
    ergi_cu_context context;
    return (int)ergi_cuda.cuCtxPopCurrent_v2(&context);
}

static erg_status load(erg_language language, const void *code, size_t bytes,
                       erg_program **program) {
    erg_program_source source = {
        .size = sizeof source, .language = language, .code = code, .code_bytes = bytes};
    return erg_program_create(target.context, &source, program);
}

static void loads_what_nvcc_makes(void **state) {
    if (system("nvcc --version >/dev/null 2>&1") != 0)
        skip();
    write_file("kernels.cu", kernels_cu);
    const erg_device_info *info = &target.context->view->info;
    static const char *const kinds[] = {"ptx", "cubin", "fatbin"};
    for (int i = 0; i < 3; i++) {
        char command[512], path[128], *code;
        size_t bytes;
        snprintf(path, sizeof path, "%s/kernels.%s", target.folder, kinds[i]);
        snprintf(command, sizeof command, "nvcc -arch=sm_%d%d --%s -o %s %s/kernels.cu",
                 info->capability_major, info->capability_minor, kinds[i], path, target.folder);
        assert_int_equal(system(command), 0);
        assert_ok(ergi_file_read(path, &code, &bytes));
        erg_language language = erg_language_of_path(path);
        erg_program *program;
        assert_ok(load(language, code, bytes, &program));
        check_adds(program, 1);
        if (language == ERG_LANGUAGE_CUDA_BINARY)
            assert_fails(load(language, code, bytes / 2, &program), ERG_ERROR_COMPILE, "cut short");
        free(code);
    }
}

static void bad_images_are_refused(void **state) {
    erg_program *program;
    assert_fails(load(ERG_LANGUAGE_PTX, "this is not PTX\n", 0, &program), ERG_ERROR_COMPILE,
                 "load");
    print_message("%s\n", erg_last_error());
    assert_fails(load(ERG_LANGUAGE_CUDA_BINARY, "junk", 4, &program), ERG_ERROR_COMPILE, "neither");
}

static void cpp_names_and_toolkit_headers_work(void **state) {
    erg_program_source source =
        text_source("#if __has_include(<cuda_fp16.h>)\n#include <cuda_fp16.h>\n#endif\n"
                    "namespace blas { __global__ void scale(float *x) { *x *= 2; } }\n"
                    "template <class T> __global__ void twice(T *x) { *x *= 2; }\n"
                    "template __global__ void twice<int>(int *);\n"
                    "template __global__ void twice<float>(float *);\n",
                    NULL);
    erg_program *program;
    erg_kernel *kernel;
    assert_ok(erg_program_create(target.context, &source, &program));
    assert_ok(erg_kernel_create(program, "blas::scale", &kernel));
    erg_kernel_destroy(kernel);
    assert_fails(erg_kernel_create(program, "twice", &kernel), ERG_ERROR_AMBIGUOUS,
                 "_Z5twiceIiEvPT_");
    assert_ok(erg_kernel_create(program, "_Z5twiceIiEvPT_", &kernel));
    erg_kernel_destroy(kernel);
    erg_program_destroy(program);
}

static void use_stream(ergi_cu_stream stream, erg_buffer *buffer) {
    ergi_cu_context before = current_context();
    erg_kernel *kernel = adding_kernel(target.program, buffer, 1);
    erg_queue *queue;
    erg_event *start, *end;
    double time;
    assert_ok(erg_queue_borrow(target.device, ERG_FRAMEWORK_CUDA, stream, &queue));
    assert_ptr_equal(erg_queue_native(queue), stream);
    assert_ptr_equal(erg_context_native(erg_queue_context(queue)),
                     erg_context_native(target.context));
    assert_ok(ergi_launch_timed(queue, kernel, &all_items, &start, &end));
    assert_ok(erg_event_time(end, &time));
    erg_queue_destroy(queue);
    erg_event_destroy(start);
    erg_event_destroy(end);
    erg_kernel_destroy(kernel);
    assert_ptr_equal(current_context(), before);
}

static void default_streams_need_no_current_context(void **state) {
    assert_null(current_context());
    erg_buffer *buffer = counting_buffer(target.context);
    for (uintptr_t stream = 0; stream <= 2; stream++)
        use_stream((ergi_cu_stream)stream, buffer);
    assert_counts_from(buffer, target.runs_kernels ? 3 : 0);
    erg_buffer_destroy(buffer);
    assert_null(current_context());
}

static void borrows_a_stream_and_a_pointer(void **state) {
    ergi_cu_stream stream;
    ergi_cu_pointer pointer;
    int values[ITEMS];
    assert_cuda(cuStreamCreateWithPriority(&stream, 0, 0));
    assert_cuda(cuMemAlloc_v2(&pointer, 2 * sizeof values));
    erg_buffer *buffer, *counting = counting_buffer(target.context);
    assert_fails(erg_buffer_borrow(target.context, values, sizeof values, &buffer),
                 ERG_ERROR_INVALID_ARGUMENT, "device pointer");
    assert_ok(erg_buffer_borrow(target.context, (void *)(uintptr_t)(pointer + sizeof values),
                                sizeof values, &buffer));
    assert_ok(erg_buffer_copy(NULL, buffer, 0, counting, 0, sizeof values));
    use_stream(stream, buffer);
    assert_counts_from(buffer, target.runs_kernels ? 1 : 0);
    erg_buffer_destroy(buffer);
    erg_buffer_destroy(counting);
    assert_cuda(cuMemFree_v2(pointer));
    assert_cuda(cuStreamDestroy_v2(stream));
}

static void *resolve_and_destroy(void *event) {
    double time;
    erg_event_query(event);
    erg_status status = erg_event_time(event, &time);
    erg_event_destroy(event);
    return (void *)(uintptr_t)status;
}

static void a_graph_capture_survives(void **state) {
    erg_kernel *kernel = spin_kernel(1);
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    ergi_cu_result (*begin)(ergi_cu_stream, unsigned) = dlsym(driver, "cuStreamBeginCapture_v2");
    ergi_cu_result (*end)(ergi_cu_stream, ergi_cu_graph *) = dlsym(driver, "cuStreamEndCapture");
    assert_that(begin && end, "the driver cannot capture");
    ergi_cu_stream stream;
    erg_queue *queue;
    erg_event *earlier, *none;
    assert_cuda(cuStreamCreateWithPriority(&stream, ERGI_CU_STREAM_NON_BLOCKING, 0));
    assert_ok(erg_queue_borrow(target.device, ERG_FRAMEWORK_CUDA, stream, &queue));
    assert_ok(erg_event_record(queue, &earlier));

    assert_int_equal(begin(stream, ERGI_CU_STREAM_CAPTURE_MODE_GLOBAL), 0);
    erg_status launched = erg_launch(queue, kernel, &one_item);
    erg_status recorded = erg_event_record(queue, &none), finished = erg_queue_finish(queue);
    pthread_t thread;
    void *resolved = (void *)ERG_ERROR_DRIVER;
    if (pthread_create(&thread, NULL, resolve_and_destroy, earlier) == 0)
        pthread_join(thread, &resolved);
    ergi_cu_graph graph;
    assert_int_equal(end(stream, &graph), 0);

    assert_ok(launched);
    assert_status(recorded, ERG_ERROR_UNSUPPORTED);
    assert_status(finished, ERG_ERROR_UNSUPPORTED);
    assert_ok((erg_status)(uintptr_t)resolved);
    assert_cuda(cuGraphDestroy(graph));
    erg_queue_destroy(queue);
    erg_kernel_destroy(kernel);
    assert_cuda(cuStreamDestroy_v2(stream));
    dlclose(driver);
}

int run_cuda_cases(void) {
    const struct CMUnitTest cases[] = {
        cmocka_unit_test(loads_what_nvcc_makes),
        cmocka_unit_test(bad_images_are_refused),
        cmocka_unit_test(cpp_names_and_toolkit_headers_work),
        cmocka_unit_test(default_streams_need_no_current_context),
        cmocka_unit_test_setup_teardown(borrows_a_stream_and_a_pointer, make_current,
                                        make_none_current),
        cmocka_unit_test_setup_teardown(a_graph_capture_survives, make_current, make_none_current),
    };
    return RUN_CASES("CUDA", cases);
}
