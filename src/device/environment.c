/* Applies the variables that hide and order GPUs to the devices that sensors showed. */
#include "device/fleet.h"

#include <stdlib.h>

/* HIP obeys CUDA's variable too. Beside an NVIDIA GPU, or empty, that is meant for CUDA alone. */
static const char *hip_variable(bool has_nvidia) {
    const char *cuda = getenv("CUDA_VISIBLE_DEVICES");
    bool falls_back = !getenv("HIP_VISIBLE_DEVICES") && cuda && cuda[0] && !has_nvidia;
    return falls_back ? "CUDA_VISIBLE_DEVICES" : "HIP_VISIBLE_DEVICES";
}

static void apply_rocm_order(ergi_fleet *fleet, bool has_nvidia) {
    const char *hip_name = hip_variable(has_nvidia);
    const char *hip = getenv(hip_name);
    const char *rocr = getenv("ROCR_VISIBLE_DEVICES");
    ergi_visible left = ergi_visible_to_rocr(rocr, fleet->gpus, fleet->count);
    ergi_visible visible = ergi_visible_to_hip(hip, fleet->gpus, &left);
    const char *variable = NULL;
    if (rocr || hip)
        variable = !hip   ? "ROCR_VISIBLE_DEVICES"
                   : rocr ? "ROCR_VISIBLE_DEVICES with HIP's variable"
                          : hip_name;
    ergi_fleet_apply(fleet, &visible, variable);
}

static void apply_level_zero_order(ergi_fleet *fleet) {
    ergi_visible visible =
        ergi_visible_to_level_zero(getenv("ZE_AFFINITY_MASK"), fleet->gpus, fleet->count);
    ergi_fleet_apply(fleet, &visible, "ZE_AFFINITY_MASK");
}

static void learn(ergi_registry *registry, ergi_knowledge needed) {
    ergi_fleet fleet;
    ergi_fleet_gather(&fleet, registry, ERG_VENDOR_NVIDIA);
    bool has_nvidia = fleet.count > 0;
    ergi_knowledge knowledge = ergi_apply_cuda_order(&fleet, needed);
    ergi_fleet_gather(&fleet, registry, ERG_VENDOR_AMD);
    apply_rocm_order(&fleet, has_nvidia);
    ergi_fleet_gather(&fleet, registry, ERG_VENDOR_INTEL);
    apply_level_zero_order(&fleet);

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
    pthread_mutex_lock(&registry->starting);
    if (registry->knowledge < needed)
        learn(registry, needed);
    pthread_mutex_unlock(&registry->starting);
}
