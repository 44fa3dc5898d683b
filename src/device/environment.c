#include "device/environment.h"

#include "device/cuda_order.h"
#include "device/discovery.h"
#include "device/topology.h"

#include <stdlib.h>
#include <string.h>

/* HIP obeys CUDA's variable too. Beside an NVIDIA GPU that is meant for CUDA alone, and only
 * recent versions take an empty one to hide all. */
static const char *hip_variable(bool has_nvidia) {
    const char *cuda = getenv("CUDA_VISIBLE_DEVICES");
    bool falls_back = !getenv("HIP_VISIBLE_DEVICES") && cuda && cuda[0] && !has_nvidia;
    return falls_back ? "CUDA_VISIBLE_DEVICES" : "HIP_VISIBLE_DEVICES";
}

static void apply_rocm_order(ergi_gpu_list *list, bool has_nvidia) {
    const char *hip_name = hip_variable(has_nvidia);
    const char *hip = getenv(hip_name);
    const char *rocr = getenv("ROCR_VISIBLE_DEVICES");
    ergi_count_as_rocm(list);
    ergi_visible left = ergi_visible_to_rocr(rocr, list->gpus, list->count);
    ergi_visible visible = ergi_visible_to_hip(hip, list->gpus, &left);
    const char *variable = NULL;
    if (rocr || hip)
        variable = !hip   ? "ROCR_VISIBLE_DEVICES"
                   : rocr ? "ROCR_VISIBLE_DEVICES with HIP's variable"
                          : hip_name;
    /* Which runtime the program uses is unknown, so with both lists a GPU of either counts. Slurm
     * gives ROCr and OpenCL the same list, which may leave OpenCL nothing: the work is then HIP's.
     */
    const char *ordinals = getenv("GPU_DEVICE_ORDINAL");
    ergi_visible opencl = ergi_visible_to_hip(ordinals, list->gpus, &left);
    if (ordinals && ordinals[0] && (opencl.count || !rocr)) {
        if (!hip) {
            visible.count = 0;
            variable = rocr ? "ROCR_VISIBLE_DEVICES with GPU_DEVICE_ORDINAL" : "GPU_DEVICE_ORDINAL";
        }
        for (size_t i = 0; i < opencl.count; i++)
            ergi_visible_add(&visible, opencl.gpus[i]);
    }
    ergi_gpu_list_apply(list, &visible, variable);
}

/* By default, GPUs with tiles are flat. Other GPUs, and older drivers, are composite: that makes a
 * difference only to a mask that names a tile, which a flat hierarchy would ignore. */
static bool is_composite(const char *mask) {
    const char *hierarchy = getenv("ZE_FLAT_DEVICE_HIERARCHY");
    if (hierarchy && (strcmp(hierarchy, "FLAT") == 0 || strcmp(hierarchy, "COMBINED") == 0))
        return false;
    return (hierarchy && strcmp(hierarchy, "COMPOSITE") == 0) || (mask && strchr(mask, '.'));
}

static void apply_level_zero_order(ergi_gpu_list *list) {
    const char *mask = getenv("ZE_AFFINITY_MASK");
    ergi_count_as_level_zero(list);
    ergi_visible visible = {0};
    if (!mask || !ergi_gpu_list_ask_driver(list, ERG_FRAMEWORK_LEVEL_ZERO, &visible))
        visible = is_composite(mask)
                      ? ergi_visible_to_composite_level_zero(mask, list->gpus, list->count)
                      : ergi_visible_to_level_zero(mask, list->gpus, list->count);
    ergi_gpu_list_apply(list, &visible, "ZE_AFFINITY_MASK");
}

/* Sysman may have obeyed the mask already, so its GPUs cannot be counted against it. But then
 * Level Zero is running, and can be asked. */
static void start_level_zero_beside_sysman(ergi_registry *registry) {
    bool has_sysman = false;
    pthread_mutex_lock(&registry->lock);
    for (size_t i = 0; i < registry->devices.count; i++) {
        const ergi_sensor_backend *backend = registry->devices.items[i]->sensor_backend;
        has_sysman |= backend && backend->starts_compute_driver;
    }
    pthread_mutex_unlock(&registry->lock);
    int slot = ergi_framework_slot(ERG_FRAMEWORK_LEVEL_ZERO);
    if (has_sysman && slot >= 0 && getenv("ZE_AFFINITY_MASK"))
        ergi_start_framework(registry, (size_t)slot);
}

static void learn(ergi_registry *registry, ergi_knowledge needed) {
    ergi_gpu_list list;
    ergi_gpu_list_gather(&list, registry, ERG_VENDOR_NVIDIA);
    bool has_nvidia = list.count > 0;
    ergi_knowledge knowledge = ergi_apply_cuda_order(&list, needed);
    ergi_gpu_list_gather(&list, registry, ERG_VENDOR_AMD);
    apply_rocm_order(&list, has_nvidia);
    ergi_gpu_list_gather(&list, registry, ERG_VENDOR_INTEL);
    apply_level_zero_order(&list);

    pthread_mutex_lock(&registry->lock);
    registry->knowledge = knowledge;
    pthread_mutex_unlock(&registry->lock);
}

void ergi_learn_visibility(ergi_registry *registry, ergi_knowledge needed) {
    pthread_mutex_lock(&registry->lock);
    bool knows = registry->knowledge >= needed;
    pthread_mutex_unlock(&registry->lock);
    if (knows)
        return;
    start_level_zero_beside_sysman(registry);
    pthread_mutex_lock(&registry->starting);
    if (registry->knowledge < needed)
        learn(registry, needed);
    pthread_mutex_unlock(&registry->starting);
}
