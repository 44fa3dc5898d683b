#include "runtime/conformance.h"
#include "runtime/objects.h"
#include "vendor/opencl.h"

/* The erg_queue then holds the only reference. */
static erg_status borrow(uint64_t properties, erg_queue **queue) {
    ergi_cl_queue native = ergi_opencl.clCreateCommandQueue(
        erg_context_native(target.context), target.context->view->native_device, properties, NULL);
    if (!native)
        skip();
    erg_status status = erg_queue_borrow(target.device, ERG_FRAMEWORK_OPENCL, native, queue);
    ergi_opencl.clReleaseCommandQueue(native);
    return status;
}

static void borrowed_queues_work_or_say_why_not(void **state) {
    erg_buffer *buffer = counting_buffer(target.context);
    erg_kernel *kernel = adding_kernel(target.program, buffer, 1);
    erg_queue *queue;
    erg_event *event;
    double time;
    assert_ok(borrow(ERGI_CL_QUEUE_PROFILING_ENABLE, &queue));
    assert_ok(erg_launch(queue, kernel, &all_items));
    assert_ok(erg_event_record(queue, &event));
    erg_queue_destroy(queue);
    assert_ok(erg_event_time(event, &time));
    erg_event_destroy(event);

    assert_ok(borrow(0, &queue));
    assert_ok(erg_launch(queue, kernel, &all_items));
    assert_fails(erg_event_record(queue, &event), ERG_ERROR_UNSUPPORTED,
                 "CL_QUEUE_PROFILING_ENABLE");
    assert_ok(erg_queue_finish(queue));
    assert_counts_from(buffer, 2);
    erg_queue_destroy(queue);
    erg_kernel_destroy(kernel);
    erg_buffer_destroy(buffer);

    assert_fails(erg_queue_borrow(target.device, ERG_FRAMEWORK_OPENCL, NULL, &queue),
                 ERG_ERROR_INVALID_ARGUMENT, "NULL");
    assert_fails(borrow(ERGI_CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, &queue), ERG_ERROR_UNSUPPORTED,
                 "out of order");
}

static void mismatched_objects_are_refused(void **state) {
    const erg_status invalid = ERG_ERROR_INVALID_ARGUMENT;
    erg_context *other;
    assert_ok(erg_context_create(target.device, ERG_FRAMEWORK_OPENCL, &other));
    erg_buffer *buffer = counting_buffer(other), *none;
    erg_kernel *kernel = suite_kernel("add");
    assert_fails(erg_kernel_set_buffer(kernel, 0, buffer), invalid, "different contexts");
    assert_fails(erg_buffer_fill(target.queue, buffer, 0, "x", 1, 1), invalid,
                 "different contexts");
    assert_fails(erg_buffer_borrow(target.context, erg_buffer_native(buffer), 4, &none), invalid,
                 "another context");
    assert_fails(erg_buffer_borrow(other, erg_buffer_native(buffer), 4096, &none), invalid,
                 "fewer than");
    assert_fails(erg_kernel_set_scalar(kernel, 0, &(int64_t){0}, 8), invalid, "takes a buffer");
    erg_kernel_destroy(kernel);
    erg_buffer_destroy(buffer);
    erg_context_destroy(other);
}

int run_opencl_cases(void) {
    const struct CMUnitTest cases[] = {cmocka_unit_test(borrowed_queues_work_or_say_why_not),
                                       cmocka_unit_test(mismatched_objects_are_refused)};
    return RUN_CASES("OpenCL", cases);
}
