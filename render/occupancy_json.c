#include "render/occupancy.h"

#include "common/json.h"

static erg_status add_limiters(const erg_gpu_spec *spec, const erg_kernel_demand *demand,
                               unsigned set, json_t *entry) {
    json_t *names = json_set_array(entry, "limiters");
    json_t *list = json_set_array(entry, "advice");
    for (; set; set &= set - 1) {
        erg_limiter limiter = set & -set;
        erg_occupancy_advice advice = ERG_INIT(erg_occupancy_advice);
        erg_status status = erg_occupancy_advise(spec, demand, limiter, &advice);
        if (status != ERG_OK)
            return status;
        json_array_append_new(names, json_string(erg_limiter_name(limiter)));
        json_t *item = json_append_object(list);
        json_set_string(item, "limiter", erg_limiter_name(limiter));
        json_set_count(item, "target", advice.target);
        json_set_count(item, "block", advice.threads_per_block);
        json_set_count(item, "blocks_per_unit", advice.blocks_per_unit);
        json_set_number(item, "occupancy", advice.occupancy);
        json_set_string(item, "message", advice.text);
    }
    return ERG_OK;
}

static void add_inputs(const erg_gpu_spec *spec, const erg_kernel_demand *demand, json_t *entry) {
    json_set_string(entry, "architecture", spec->name);
    json_set_flag(entry, "verified", spec->verified);
    json_set_count(entry, "compute_units", spec->units);
    json_set_count(entry, "block", demand->threads_per_block);
    json_set_count(entry, "registers", demand->registers);
    json_set_count(entry, "shared_bytes",
                   demand->shared_bytes +
                       demand->shared_bytes_per_thread * demand->threads_per_block);
    json_set_count(entry, "barriers", demand->barriers);
}

static void add_figures(const erg_gpu_spec *spec, const erg_occupancy *found,
                        const erg_best_block *best, json_t *entry) {
    json_set_count(entry, "blocks_per_unit", found->blocks_per_unit);
    json_set_count(entry, "warps_per_unit", found->warps_per_unit);
    json_set_count(entry, "max_warps_per_unit", found->max_warps_per_unit);
    json_set_number(entry, "occupancy", found->occupancy);
    json_set_count(entry, "waves_per_simd",
                   spec->vendor == ERG_VENDOR_AMD ? found->warps_per_partition : -1);
    json_set_count(entry, "allocated_shared_bytes", found->allocated_shared_bytes);
    json_set_count(entry, "best_block", best->threads_per_block ? best->threads_per_block : -1);
    json_set_number(entry, "best_occupancy", best->occupancy);
    json_set_count(entry, "min_grid_blocks", best->threads_per_block ? best->min_grid_blocks : -1);
}

erg_status json_set_occupancy(json_t *entry, const erg_gpu_spec *spec,
                              const erg_kernel_demand *demand, const erg_occupancy *found,
                              const erg_best_block *best) {
    add_inputs(spec, demand, entry);
    add_figures(spec, found, best, entry);
    return add_limiters(spec, demand, found->limiters, entry);
}
