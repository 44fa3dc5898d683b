#include "fakes/cuda/fake.h"

#include <math.h>

struct CUevent_st {
    ergi_cu_context context;
    double time;
};

enum { CAPTURE_ACTIVE = 1, CAPTURE_INVALIDATED = 2 };

static ergi_cu_stream global_capture;
static _Thread_local unsigned capture_mode = ERGI_CU_STREAM_CAPTURE_MODE_GLOBAL;

ergi_cu_stream fake_stream(ergi_cu_stream stream) {
    ergi_cu_context current = fake_current();
    if ((uintptr_t)stream <= 2)
        return current ? &current->default_stream : NULL;
    return stream->context == current ? stream : NULL;
}

bool fake_spoils_capture(void) {
    if (!global_capture || capture_mode != ERGI_CU_STREAM_CAPTURE_MODE_GLOBAL)
        return false;
    global_capture->capture_status = CAPTURE_INVALIDATED;
    return true;
}

ergi_cu_result cuThreadExchangeStreamCaptureMode(unsigned *mode) {
    ENTER(NEEDS_INIT);
    unsigned previous = capture_mode;
    capture_mode = *mode;
    *mode = previous;
    return 0;
}

static ergi_cu_result begin_capture(ergi_cu_stream stream, unsigned mode) {
    ENTER_AS("cuStreamBeginCapture_v2", NEEDS_CONTEXT);
    EXPECT(stream && stream == fake_stream(stream), STREAM_CAPTURE_UNSUPPORTED);
    stream->capture_status = CAPTURE_ACTIVE;
    stream->captured = fake_create_graph();
    if (mode == ERGI_CU_STREAM_CAPTURE_MODE_GLOBAL)
        global_capture = stream;
    return 0;
}

ergi_cu_result cuStreamBeginCapture_v2(ergi_cu_stream stream, unsigned mode) {
    OBSERVED(begin_capture(stream, mode), NULL, ergi_cu_stream, stream);
}

static ergi_cu_result end_capture(ergi_cu_stream stream, ergi_cu_graph *graph) {
    ergi_cu_graph captured = stream->captured;
    unsigned status;
    {
        ENTER_AS("cuStreamEndCapture", NEEDS_CONTEXT);
        status = stream->capture_status;
        stream->captured = NULL;
        stream->capture_status = ERGI_CU_STREAM_CAPTURE_STATUS_NONE;
        if (global_capture == stream)
            global_capture = NULL;
    }
    *graph = status == CAPTURE_ACTIVE ? captured : NULL;
    if (captured && !*graph)
        cuGraphDestroy(captured);
    return *graph ? 0 : ERGI_CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}

ergi_cu_result cuStreamEndCapture(ergi_cu_stream stream, ergi_cu_graph *graph) {
    OBSERVED(end_capture(stream, graph), NULL, ergi_cu_stream, stream);
}

ergi_cu_result cuCtxSynchronize(void) {
    ENTER(NEEDS_NO_CAPTURE);
    fake_wait_until(fake_current()->busy_until);
    return 0;
}

ergi_cu_result cuCtxRecordEvent(ergi_cu_context context, ergi_cu_event event) {
    ENTER(NEEDS_NO_CAPTURE);
    event->time = fmax(fake_board_now(), context->busy_until);
    return 0;
}

ergi_cu_result cuStreamIsCapturing(ergi_cu_stream stream, unsigned *status) {
    ENTER(NEEDS_CONTEXT);
    stream = fake_stream(stream);
    EXPECT(stream, INVALID_HANDLE);
    *status = stream->capture_status;
    return 0;
}

ergi_cu_result cuCtxGetStreamPriorityRange(int *least, int *greatest) {
    ENTER(NEEDS_CONTEXT);
    *least = 0;
    *greatest = -5;
    return 0;
}

ergi_cu_result cuStreamCreateWithPriority(ergi_cu_stream *stream, unsigned flags, int priority) {
    ENTER(NEEDS_CONTEXT);
    *stream = calloc(1, sizeof **stream);
    EXPECT(*stream, OUT_OF_MEMORY);
    static unsigned last_id;
    (*stream)->context = fake_current();
    (*stream)->id = ++last_id;
    return 0;
}

ergi_cu_result cuStreamDestroy_v2(ergi_cu_stream stream) {
    ENTER(NEEDS_INIT);
    EXPECT((uintptr_t)stream > 2, INVALID_HANDLE);
    free(stream);
    return 0;
}

ergi_cu_result cuStreamGetCtx(ergi_cu_stream stream, ergi_cu_context *context) {
    ENTER(NEEDS_INIT);
    *context = (uintptr_t)stream > 2 ? stream->context : fake_current();
    return *context ? 0 : ERGI_CUDA_ERROR_INVALID_CONTEXT;
}

ergi_cu_result cuStreamSynchronize(ergi_cu_stream stream) {
    ENTER(NEEDS_NO_CAPTURE);
    stream = fake_stream(stream);
    EXPECT(stream, INVALID_HANDLE);
    if (stream->capture_status)
        stream->capture_status = CAPTURE_INVALIDATED;
    EXPECT(!stream->capture_status, STREAM_CAPTURE_UNSUPPORTED);
    fake_wait_until(stream->busy_until);
    return 0;
}

ergi_cu_result cuEventCreate(ergi_cu_event *event, unsigned flags) {
    ENTER(NEEDS_CONTEXT);
    *event = malloc(sizeof **event);
    EXPECT(*event, OUT_OF_MEMORY);
    **event = (struct CUevent_st){fake_current(), 0};
    return 0;
}

ergi_cu_result cuEventDestroy_v2(ergi_cu_event event) {
    ENTER(NEEDS_INIT);
    free(event);
    return 0;
}

ergi_cu_result cuEventRecord(ergi_cu_event event, ergi_cu_stream stream) {
    ENTER(NEEDS_CONTEXT);
    stream = fake_stream(stream);
    EXPECT(stream && stream->context == event->context, INVALID_HANDLE);
    event->time = stream->capture_status ? 0 : fmax(fake_board_now(), stream->busy_until);
    return 0;
}

ergi_cu_result cuEventQuery(ergi_cu_event event) {
    ENTER(NEEDS_NO_CAPTURE);
    EXPECT(event->time <= fake_board_now(), NOT_READY);
    return 0;
}

ergi_cu_result cuEventSynchronize(ergi_cu_event event) {
    ENTER(NEEDS_NO_CAPTURE);
    fake_wait_until(event->time);
    return 0;
}

ergi_cu_result cuEventElapsedTime(float *milliseconds, ergi_cu_event start, ergi_cu_event end) {
    ENTER(NEEDS_NO_CAPTURE);
    EXPECT(start->time > 0 && end->time > 0 && start->context == end->context, INVALID_HANDLE);
    EXPECT(fmax(start->time, end->time) <= fake_board_now(), NOT_READY);
    double rate = 1 + 1e-6 * fake_board_number(start->context->gpu, "drift", 0);
    *milliseconds = (float)((end->time - start->time) * rate * 1e3);
    return 0;
}
