/* Intel GPUs through Level Zero's Sysman, for those whose kernel driver shows no energy. */
#include "sensor/sysman_state.h"

#include "base/error.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

static erg_status read_joules(const ergi_ze_handles *domains, double *joules) {
    uint64_t microjoules = 0;
    for (size_t i = 0; i < domains->count; i++) {
        ergi_zes_power_energy_counter counter = {0};
        ERGI_TRY(ERGI_ZE_CALL(zesPowerGetEnergyCounter, domains->items[i], &counter));
        microjoules += counter.energy;
    }
    *joules = (double)microjoules / 1e6;
    return ERG_OK;
}

static erg_status read_counter(ergi_sensor *sensor, double *joules) {
    ERGI_TRY(ergi_drm_check_awake((ergi_drm_card *)sensor));
    return read_joules(&((ergi_sysman *)sensor)->domains, joules);
}

static erg_status read_state(ergi_sensor *sensor, erg_device_state *state) {
    ERGI_TRY(ergi_drm_check_awake((ergi_drm_card *)sensor));
    ergi_sysman_state((ergi_sysman *)sensor, state);
    return ERG_OK;
}

static erg_status read_load(ergi_sensor *sensor, erg_device_state *state) {
    ERGI_TRY(ergi_drm_check_awake((ergi_drm_card *)sensor));
    ergi_sysman_load((ergi_sysman *)sensor, state);
    return ERG_OK;
}

static void destroy(ergi_sensor *sensor) {
    free(((ergi_sysman *)sensor)->domains.items);
    free(sensor);
}

typedef struct {
    bool per_tile;
    uint32_t kind;
} domain_level;

/* Domains nest, so exactly one level counts: the widest that can be read. Old drivers do not name
 * theirs. The GPU and memory domains are only parts of a package, and never count. */
static const domain_level levels[] = {
    {false, ERGI_ZES_POWER_DOMAIN_CARD},    {false, ERGI_ZES_POWER_DOMAIN_PACKAGE},
    {false, ERGI_ZES_POWER_DOMAIN_UNKNOWN}, {true, ERGI_ZES_POWER_DOMAIN_PACKAGE},
    {true, ERGI_ZES_POWER_DOMAIN_STACK},    {true, ERGI_ZES_POWER_DOMAIN_UNKNOWN},
};

/* Such a failure is no reason to settle for a level that covers less of the GPU. */
static bool may_pass(erg_status status) {
    return status == ERG_ERROR_OUT_OF_MEMORY || status == ERG_ERROR_NOT_READY;
}

/* Adds the first domain of that level on the given tile, if there is one. */
static erg_status add_domain(const ergi_ze_handles *all, domain_level level, uint32_t tile,
                             ergi_ze_handles *chosen) {
    for (size_t i = 0; i < all->count; i++) {
        /* The specification does not say that the limit may be left out. */
        ergi_zes_power_limit_ext_desc limit = {.stype =
                                                   ERGI_ZES_STRUCTURE_TYPE_POWER_LIMIT_EXT_DESC};
        ergi_zes_power_ext_properties extra = {
            .stype = ERGI_ZES_STRUCTURE_TYPE_POWER_EXT_PROPERTIES, .defaultLimit = &limit};
        ergi_zes_power_properties properties = {.stype = ERGI_ZES_STRUCTURE_TYPE_POWER_PROPERTIES,
                                                .pNext = &extra};
        erg_status status = ERGI_ZE_CALL(zesPowerGetProperties, all->items[i], &properties);
        if (may_pass(status))
            return status;
        if (status == ERG_OK && extra.domain == level.kind &&
            (properties.onSubdevice != 0) == level.per_tile &&
            (!level.per_tile || properties.subdeviceId == tile))
            return ERGI_PUSH(chosen, all->items[i]) ? ERG_OK : ERGI_OUT_OF_MEMORY();
    }
    return ERG_OK;
}

/* A level counts only if it covers every tile. */
static erg_status choose_domains(const ergi_ze_handles *all, uint32_t tiles,
                                 ergi_ze_handles *chosen) {
    erg_status status =
        ERGI_FAIL(ERG_ERROR_NO_SENSOR, "Sysman has no energy counter for the whole of this GPU");
    for (size_t i = 0; i < ERGI_COUNT_OF(levels) && status != ERG_OK && !may_pass(status); i++) {
        uint32_t needed = levels[i].per_tile && tiles > 1 ? tiles : 1;
        chosen->count = 0;
        for (uint32_t tile = 0; tile < needed; tile++)
            ERGI_TRY(add_domain(all, levels[i], tile, chosen));
        double joules;
        if (chosen->count == needed)
            status = read_joules(chosen, &joules);
    }
    return status;
}

static void find_counter(ergi_sysman *sysman, const ergi_zes_device_properties *properties) {
    ergi_sensor *sensor = &sysman->card.base;
    ergi_ze_handles all = {0};
    erg_status status =
        ergi_ze_check(ergi_ze_enumerate(ergi_ze.zesDeviceEnumPowerDomains, sysman->device, &all),
                      "zesDeviceEnumPowerDomains");
    if (status == ERG_OK)
        status = choose_domains(&all, properties->numSubdevices, &sysman->domains);
    free(all.items);

    sensor->model = ERG_INIT(erg_sensor_model);
    sensor->model.has_counter = status == ERG_OK;
    sysman->card.ops.read_counter = status == ERG_OK ? read_counter : NULL;
    if (status != ERG_OK) {
        sysman->domains.count = 0;
        snprintf(sensor->unreadable_reason, sizeof sensor->unreadable_reason, "%.150s%s",
                 erg_last_error(),
                 status == ERG_ERROR_PERMISSION
                     ? "; ask for read access to the GPU's hwmon and intel_pmt files in /sys"
                     : "");
    }
    sensor->model.power_limit_watts = ergi_sysman_power_limit(sysman);
    /* An integrated GPU's package is the processor's. */
    if (properties->core.flags & ERGI_ZE_DEVICE_PROPERTY_FLAG_INTEGRATED)
        sensor->model.warnings |= ERG_WARNING_INCLUDES_CPU;
}

static ergi_path sysfs_folder(ergi_pci_address pci) {
    char folder[64];
    snprintf(folder, sizeof folder, "bus/pci/devices/%04x:%02x:%02x.%x", pci.domain, pci.bus,
             pci.device, pci.function);
    ergi_path root = ergi_sysfs_root();
    return ergi_path_join(&root, folder);
}

static erg_status add_sensor(ergi_ze_device device, size_t first, ergi_sensor_list *sensors) {
    ergi_zes_device_properties properties = {.stype = ERGI_ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES,
                                             .core.stype =
                                                 ERGI_ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    ERGI_TRY(ERGI_ZE_CALL(zesDeviceGetProperties, device, &properties));
    ergi_zes_pci_properties pci = {.stype = ERGI_ZES_STRUCTURE_TYPE_PCI_PROPERTIES};
    bool has_pci = ERGI_ZE_CALL(zesDevicePciGetProperties, device, &pci) == ERG_OK;
    ergi_hardware_id id = ergi_ze_hardware_id(&properties.core, has_pci ? &pci.address : NULL);
    ERGI_COPY_STRING(id.driver_version, properties.driverVersion);
    /* Each tile that is listed as a device leads to the same board. */
    for (size_t i = first; i < sensors->count; i++)
        if (ergi_same_pci(&sensors->items[i]->id, &id))
            return ERG_OK;

    ergi_sysman *sysman = malloc(sizeof *sysman);
    if (!sysman)
        return ERGI_OUT_OF_MEMORY();
    *sysman = (ergi_sysman){
        .card.base = {.ops = &sysman->card.ops, .name = "sysman", .id = id},
        .card.ops = {.read_state = read_state,
                     .read_load = read_load,
                     .list_users = ergi_drm_list_users,
                     .is_asleep = ergi_drm_is_asleep,
                     .destroy = destroy},
        .card.device = sysfs_folder(id.pci),
        .device = device,
    };
    find_counter(sysman, &properties);
    if (ERGI_PUSH(sensors, &sysman->card.base))
        return ERG_OK;
    destroy(&sysman->card.base);
    return ERGI_OUT_OF_MEMORY();
}

static erg_status discover(ergi_sensor_list *sensors) {
    size_t first = sensors->count;
    ergi_ze_found_list found = {0};
    erg_status status = ergi_zes_devices(&found);
    for (size_t i = 0; i < found.count && status != ERG_ERROR_OUT_OF_MEMORY; i++)
        status = add_sensor(found.items[i].device, first, sensors);
    free(found.items);
    return sensors->count > first && status != ERG_ERROR_OUT_OF_MEMORY ? ERG_OK : status;
}

const ergi_sensor_backend ergi_sysman_backend = {
    .name = "sysman",
    .remedy = ERGI_ZE_REMEDY,
    .starts_compute_driver = true,
    .patience = 60, /* as for NVML: a driver's start is slow */
    .discover = discover,
};
