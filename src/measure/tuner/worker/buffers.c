#include "base/error.h"
#include "base/thread.h"
#include "measure/tuner/worker/worker.h"

#include <stdlib.h>
#include <string.h>

#define EACH_BUFFER(held, worker)                                                                  \
    for (ergi_worker_argument *held = (worker)->arguments.items, /* NOLINT: declares it. */        \
             *end_ = held + (worker)->arguments.count;           /* NOLINT */                      \
         (held) < end_; (held)++)                                                                  \
        if ((held)->buffer)

/* One core takes longer to compare large buffers than the device to fill them. */
enum { MOST_SLICES = 8, LEAST_SLICE_BYTES = 2 << 20, SLICE_ALIGNMENT = 4096 };

static bool is_checked(const ergi_worker_argument *held) {
    return held->output.argument.role != ERG_TUNE_ROLE_SCRATCH;
}

erg_status ergi_worker_add_argument(ergi_worker *worker, const ergi_request *request, void *data) {
    erg_tune_argument argument = request->argument;
    argument.data = data;
    if (!ERGI_PUSH(&worker->arguments,
                   (ergi_worker_argument){.output = {argument, request->type, worker->tolerance}}))
        return ERGI_OUT_OF_MEMORY();
    if (argument.role == ERG_TUNE_ROLE_SCALAR || argument.role == ERG_TUNE_ROLE_LOCAL)
        return ERG_OK;
    return erg_buffer_create(worker->context, argument.bytes,
                             &worker->arguments.items[worker->arguments.count - 1].buffer);
}

static erg_status upload(const ergi_worker_argument *held, erg_queue *queue, erg_buffer *buffer) {
    return erg_buffer_write(queue, buffer, 0, held->output.argument.data,
                            held->output.argument.bytes);
}

erg_status ergi_worker_prepare_buffers(ergi_worker *worker) {
    if (worker->readback)
        return ERG_OK;
    size_t largest = 1;
    EACH_BUFFER(held, worker) {
        size_t bytes = held->output.argument.bytes;
        largest = bytes > largest ? bytes : largest;
        if (is_checked(held) && !(held->expected = malloc(bytes)))
            return ERGI_OUT_OF_MEMORY();
        if (held->output.argument.role != ERG_TUNE_ROLE_OUTPUT &&
            erg_buffer_create(worker->context, bytes, &held->pristine) == ERG_OK &&
            upload(held, NULL, held->pristine) != ERG_OK) {
            erg_buffer_destroy(held->pristine);
            held->pristine = NULL;
        }
    }
    if (erg_pinned_alloc(worker->context, largest, &worker->readback) != ERG_OK)
        worker->readback = malloc(largest);
    return worker->readback ? ERG_OK : ERGI_OUT_OF_MEMORY();
}

erg_status ergi_worker_restore(ergi_worker *worker) {
    static const unsigned char unwritten = ERGI_UNWRITTEN_BYTE;
    EACH_BUFFER(held, worker) {
        size_t bytes = held->output.argument.bytes;
        if (held->output.argument.role == ERG_TUNE_ROLE_OUTPUT)
            ERGI_TRY(erg_buffer_fill(worker->queue, held->buffer, 0, &unwritten, 1, bytes));
        else if (held->pristine)
            ERGI_TRY(erg_buffer_copy(worker->queue, held->buffer, 0, held->pristine, 0, bytes));
        else
            ERGI_TRY(upload(held, worker->queue, held->buffer));
    }
    return erg_queue_finish(worker->queue);
}

static bool passes(const ergi_worker *worker, const ergi_worker_argument *held,
                   erg_status verdict) {
    if (verdict != ERG_OK)
        ergi_set_error("in argument %td (from 0), %s", held - worker->arguments.items,
                       erg_last_error());
    return verdict == ERG_OK;
}

erg_status ergi_worker_keep_output(ergi_worker *worker, bool *is_right, bool *has_output) {
    *is_right = true;
    EACH_BUFFER(held, worker) {
        if (!is_checked(held) || !*is_right)
            continue;
        ERGI_TRY(
            erg_buffer_read(NULL, held->buffer, 0, held->expected, held->output.argument.bytes));
        bool shows_work;
        *is_right =
            passes(worker, held, ergi_output_vet(&held->output, held->expected, &shows_work));
        *has_output |= shows_work;
    }
    return ERG_OK;
}

typedef struct {
    ergi_output output;
    const char *expected, *actual;
    pthread_t thread;
    bool agrees;
} slice;

static void *compare_slice(void *argument) {
    slice *part = argument;
    part->agrees = ergi_output_compare(&part->output, part->expected, part->actual) == ERG_OK;
    return NULL;
}

/* False also where that could not be found out. */
static bool agrees_in_slices(const ergi_output *output, const char *expected, const char *actual) {
    size_t bytes = output->argument.bytes, count = bytes / LEAST_SLICE_BYTES, started = 0;
    if (count < 2 || output->argument.role == ERG_TUNE_ROLE_TOTAL)
        return false;
    count = count < MOST_SLICES ? count : MOST_SLICES;
    size_t step = bytes / count / SLICE_ALIGNMENT * SLICE_ALIGNMENT;
    slice slices[MOST_SLICES];
    for (; started < count; started++) {
        slice *part = &slices[started];
        size_t start = started * step;
        *part = (slice){.output = *output, .expected = expected + start, .actual = actual + start};
        part->output.argument.bytes = started + 1 < count ? step : bytes - start;
        if (ergi_thread_start(&part->thread, "gpuerg-compare", compare_slice, part) != ERG_OK)
            break;
    }
    bool agrees = started == count;
    for (size_t i = 0; i < started; i++) {
        pthread_join(slices[i].thread, NULL);
        agrees &= slices[i].agrees;
    }
    return agrees;
}

erg_status ergi_worker_check_output(ergi_worker *worker, bool *is_right) {
    *is_right = true;
    EACH_BUFFER(held, worker) {
        if (!is_checked(held) || !*is_right)
            continue;
        ERGI_TRY(
            erg_buffer_read(NULL, held->buffer, 0, worker->readback, held->output.argument.bytes));
        *is_right = agrees_in_slices(&held->output, held->expected, worker->readback) ||
                    passes(worker, held,
                           ergi_output_compare(&held->output, held->expected, worker->readback));
    }
    return ERG_OK;
}

erg_status ergi_worker_mend(ergi_worker *worker, bool *was_damaged) {
    *was_damaged = false;
    EACH_BUFFER(held, worker) {
        if (!held->pristine)
            continue;
        ERGI_TRY(erg_buffer_read(NULL, held->pristine, 0, worker->readback,
                                 held->output.argument.bytes));
        if (memcmp(worker->readback, held->output.argument.data, held->output.argument.bytes) == 0)
            continue;
        *was_damaged = true;
        ERGI_TRY(upload(held, NULL, held->pristine));
    }
    return ERG_OK;
}
