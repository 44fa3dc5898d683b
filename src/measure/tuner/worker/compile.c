#include "base/error.h"
#include "base/text.h"
#include "compute/cuda/cuda.h"
#include "device/device.h"
#include "measure/tuner/worker/worker.h"

#include <gpuerg/lookup.h>

erg_status ergi_worker_open(ergi_worker *worker, const char *unique_id) {
    ERGI_TRY(erg_device_find_by_unique_id(unique_id, &worker->device));
    ERGI_TRY(
        erg_language_framework(worker->source.language, worker->device, &worker->target.framework));
    ERGI_TRY(erg_context_create(worker->device, worker->target.framework, &worker->context));
    return erg_queue_create(worker->context, &worker->queue);
}

erg_status ergi_worker_describe_target(ergi_worker *worker) {
    ergi_tune_target *target = &worker->target;
    erg_device_identity identity = ERG_INIT(erg_device_identity);
    ERGI_TRY(erg_device_get_identity(worker->device, &identity));
    ERGI_COPY_STRING(target->name, identity.name);
    ergi_sensor *sensor;
    target->has_sensor = ergi_device_sensor(worker->device, &sensor) == ERG_OK;
    target->runs_on_host = identity.kind == ERG_DEVICE_CPU;
    target->sensor_covers_host = target->runs_on_host || identity.includes_cpu;
    ergi_program_cache_target(worker->context, &target->cache);
    if (worker->source.language != ERG_LANGUAGE_CUDA)
        return ERG_OK;
    return ergi_cuda_context_target(worker->context->handle, &target->cuda);
}

static erg_status run_compiler(ergi_worker *worker, const erg_program_source *source,
                               ergi_binary *binary) {
    if (source->language == ERG_LANGUAGE_CUDA)
        return ergi_cuda_compile(&worker->target.cuda, source, binary);
    const ergi_compute_ops *ops = worker->context->ops;
    void *program;
    ERGI_TRY(ops->program_create(worker->context->handle, source, &program, binary));
    ops->program_destroy(program);
    return ERG_OK;
}

erg_status ergi_worker_compile(ergi_worker *worker, const erg_program_source *source,
                               ergi_binary *binary) {
    if (ergi_program_cache_find(&worker->target.cache, source, binary))
        return ERG_OK;
    ERGI_TRY(run_compiler(worker, source, binary));
    ergi_program_cache_keep(&worker->target.cache, source, binary);
    return ERG_OK;
}
