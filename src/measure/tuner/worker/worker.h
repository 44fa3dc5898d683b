/* The program in which configurations are compiled or run. Whatever it holds can be lost at any
 * moment, and it frees nothing at its end: the search kills it. */
#ifndef ERGI_MEASURE_TUNER_WORKER_H
#define ERGI_MEASURE_TUNER_WORKER_H

#include "measure/tuner/message.h"

typedef struct {
    ergi_output output;
    erg_buffer *buffer;
    erg_buffer *pristine; /* a copy of the data on the device, where there is room for one */
    void *expected;
} ergi_worker_argument;

typedef struct {
    erg_program_source source;
    ergi_tolerance tolerance;
    ergi_tune_target target;
    erg_device *device;
    erg_context *context;
    erg_queue *queue;

    ERGI_ARRAY(ergi_worker_argument) arguments;
    ERGI_ARRAY(erg_tune_constant) constants;
    void *readback; /* room for the largest buffer */

    erg_kernel *kernel; /* the last that was loaded */
    size_t kernel_configuration;
} ergi_worker;

/* compile.c */
erg_status ergi_worker_open(ergi_worker *worker, const char *unique_id);
erg_status ergi_worker_describe_target(ergi_worker *worker);
erg_status ergi_worker_compile(ergi_worker *worker, const erg_program_source *source,
                               ergi_binary *binary);

/* buffers.c. Those with `is_right` leave the reason in erg_last_error() when it is false. */
erg_status ergi_worker_add_argument(ergi_worker *worker, const ergi_request *request, void *data);
erg_status ergi_worker_prepare_buffers(ergi_worker *worker);
erg_status ergi_worker_restore(ergi_worker *worker);
erg_status ergi_worker_keep_output(ergi_worker *worker, bool *is_right, bool *has_output);
erg_status ergi_worker_check_output(ergi_worker *worker, bool *is_right);

/* A stray write can reach the pristine copies. Mends them, and says whether that was needed. */
erg_status ergi_worker_mend(ergi_worker *worker, bool *was_damaged);

/* trial.c: answers a request to load or to run a configuration. */
void ergi_worker_try(ergi_worker *worker, const ergi_request *request,
                     const erg_program_source *source, const ergi_binary *binary,
                     ergi_reply *reply);

/* reading.c: the figures of the loaded kernel. */
erg_status ergi_worker_launch(ergi_worker *worker, const erg_range *range, double *seconds);
erg_status ergi_worker_read(ergi_worker *worker, const ergi_request *request, double launch_seconds,
                            ergi_reply *reply);

#endif
