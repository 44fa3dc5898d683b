/* One configuration: loaded, checked and measured, with each failure given its name. */
#include "base/error.h"
#include "compute/cuda/image.h"
#include "measure/tuner/worker/worker.h"

#include <gpuerg/occupancy.h>
#include <gpuerg_private.h>

#include <stdio.h>

static erg_status load(ergi_worker *worker, erg_program_source source, const ergi_binary *binary) {
    if (binary->size) {
        bool is_ptx = ergi_image_kind_of(binary->data, binary->size) == ERGI_IMAGE_TEXT;
        source.language = source.language != ERG_LANGUAGE_CUDA ? ERG_LANGUAGE_NATIVE
                          : is_ptx                             ? ERG_LANGUAGE_PTX
                                                               : ERG_LANGUAGE_CUDA_BINARY;
        source.code = binary->data;
        source.code_bytes = binary->size;
    }
    erg_program *program;
    ERGI_TRY(erg_program_create(worker->context, &source, &program));
    erg_status status =
        erg_kernel_create(program, source.kernel_count ? source.kernels[0] : NULL, &worker->kernel);
    erg_program_destroy(program);
    return status;
}

/* Where the architecture or the kernel's needs are unknown, the launch itself decides. */
static erg_status check_occupancy(ergi_worker *worker, const ergi_launch_shape *shape) {
    const uint32_t *block = shape->range.block;
    double threads = (double)block[0] * block[1] * block[2];
    erg_gpu_spec spec = ERG_INIT(erg_gpu_spec);
    erg_kernel_demand demand = ERG_INIT(erg_kernel_demand);
    erg_occupancy occupancy = ERG_INIT(erg_occupancy);
    erg_occupancy_advice advice = ERG_INIT(erg_occupancy_advice);
    if (worker->target.runs_on_host || threads > INT32_MAX ||
        erg_device_get_spec(worker->device, &spec) != ERG_OK || !spec.verified ||
        erg_kernel_get_demand(worker->kernel, &demand) != ERG_OK)
        return ERG_OK;
    demand.threads_per_block = (int)threads;
    demand.registers = demand.registers > 0 ? demand.registers : 0;
    for (size_t i = 0; i < ERGI_MOST_LOCALS; i++)
        demand.shared_bytes += (int64_t)shape->local_bytes[i];
    if (erg_occupancy_compute(&spec, &demand, &occupancy) != ERG_OK || occupancy.blocks_per_unit)
        return ERG_OK;
    erg_limiter first = (erg_limiter)(occupancy.limiters & -occupancy.limiters);
    erg_occupancy_advise(&spec, &demand, first, &advice);
    return ERGI_FAIL(ERG_ERROR_LAUNCH, "no block fits (%s): %s", erg_limiter_name(first),
                     advice.text);
}

static erg_status bind(ergi_worker *worker, const ergi_launch_shape *shape) {
    const size_t *local_bytes = shape->local_bytes;
    for (unsigned i = 0; i < worker->arguments.count; i++) {
        const ergi_worker_argument *held = &worker->arguments.items[i];
        if (held->buffer) {
            ERGI_TRY(erg_kernel_set_buffer(worker->kernel, i, held->buffer));
        } else if (held->output.argument.role == ERG_TUNE_ROLE_LOCAL) {
            /* OpenCL has no local memory of 0 bytes. */
            ERGI_TRY(erg_kernel_set_local(worker->kernel, i, *local_bytes ? *local_bytes : 1));
            local_bytes++;
        } else {
            ERGI_TRY(erg_kernel_set_scalar(worker->kernel, i, held->output.argument.data,
                                           held->output.argument.bytes));
        }
    }
    return ERG_OK;
}

static erg_status check_types(const ergi_worker *worker) {
    for (unsigned i = 0; i < worker->arguments.count; i++) {
        const ergi_worker_argument *held = &worker->arguments.items[i];
        if (held->output.argument.role != ERG_TUNE_ROLE_LOCAL)
            ERGI_TRY(erg_kernel_check_type(worker->kernel, i, held->output.type, held->buffer));
    }
    return ERG_OK;
}

/* Another than the reference may do without a variable: its output shows whether it can. */
static erg_status set_constants(const ergi_worker *worker, bool is_reference) {
    for (size_t i = 0; i < worker->constants.count; i++) {
        const erg_tune_constant *constant = &worker->constants.items[i];
        erg_status status = erg_kernel_set_constant(worker->kernel, constant->name, constant->data,
                                                    constant->bytes);
        if (status != ERG_OK && (is_reference || status != ERG_ERROR_NOT_FOUND))
            return status;
    }
    return ERG_OK;
}

static erg_status make_ready(ergi_worker *worker, const ergi_request *request,
                             const erg_program_source *source, const ergi_binary *binary) {
    if (worker->kernel && worker->kernel_configuration == request->configuration)
        return ERG_OK;
    erg_kernel_destroy(worker->kernel);
    worker->kernel = NULL;
    worker->kernel_configuration = SIZE_MAX;
    ERGI_TRY(load(worker, *source, binary));
    ERGI_TRY(check_occupancy(worker, &request->shape));
    if (request->is_reference)
        ERGI_TRY(check_types(worker));
    ERGI_TRY(bind(worker, &request->shape));
    ERGI_TRY(set_constants(worker, request->is_reference));
    worker->kernel_configuration = request->configuration;
    return ERG_OK;
}

static erg_status launch_afresh(ergi_worker *worker, const erg_range *range, double *seconds) {
    ERGI_TRY(ergi_worker_restore(worker));
    return ergi_worker_launch(worker, range, seconds);
}

static erg_status check(ergi_worker *worker, const erg_range *range, bool *is_right) {
    ERGI_TRY(ergi_worker_check_output(worker, is_right));
    bool was_damaged = false;
    if (!*is_right)
        ERGI_TRY(ergi_worker_mend(worker, &was_damaged));
    if (!was_damaged)
        return ERG_OK;
    double seconds;
    ERGI_TRY(launch_afresh(worker, range, &seconds));
    return ergi_worker_check_output(worker, is_right);
}

static erg_status run(ergi_worker *worker, const ergi_request *request, ergi_reply *reply) {
    const erg_range *range = &request->shape.range;
    if (request->kind == ERGI_REQUEST_REFERENCE)
        ERGI_TRY(erg_kernel_zero_constants(worker->kernel, reply->zero_constants));
    double seconds;
    ERGI_TRY(launch_afresh(worker, range, &seconds));
    bool is_right = true;
    /* Finalists are checked again each time, since a race between threads need not always show. */
    if (request->kind == ERGI_REQUEST_REFERENCE)
        ERGI_TRY(ergi_worker_keep_output(worker, &is_right, &reply->has_output));
    else if (request->stage == ERG_TUNE_STAGE_TIMED || request->stage == ERG_TUNE_STAGE_FINAL)
        ERGI_TRY(check(worker, range, &is_right));
    if (!is_right)
        reply->outcome = ERG_TUNE_OUTCOME_WRONG_OUTPUT;
    if (!is_right || request->kind == ERGI_REQUEST_REFERENCE)
        return ERG_OK;
    return ergi_worker_read(worker, request, seconds, reply);
}

void ergi_worker_try(ergi_worker *worker, const ergi_request *request,
                     const erg_program_source *source, const ergi_binary *binary,
                     ergi_reply *reply) {
    erg_status status = request->kind == ERGI_REQUEST_LOAD
                            ? make_ready(worker, request, source, binary)
                            : run(worker, request, reply);
    if (status == ERG_OK)
        return;
    char cause[2048];
    snprintf(cause, sizeof cause, "%s", erg_last_error());
    /* A launch that was refused leaves the context working. A fault does not. */
    reply->is_spoilt = ergi_worker_restore(worker) != ERG_OK;
    reply->outcome = reply->is_spoilt              ? ERG_TUNE_OUTCOME_CRASHED
                     : status == ERG_ERROR_COMPILE ? ERG_TUNE_OUTCOME_COMPILE_FAILED
                                                   : ERG_TUNE_OUTCOME_CANNOT_LAUNCH;
    ergi_set_error("%s", cause);
}
