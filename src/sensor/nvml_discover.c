/* Finds NVIDIA boards and their MIG slices. Every call runs as a future, since a GPU that
 * hangs can block any of them. */
#include "base/error.h"
#include "base/future.h"
#include "base/text.h"
#include "sensor/nvml_sensor.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Without persistence mode, a healthy start takes a second or more for each GPU. */
static const double start_patience = 60;
/* For the next step of any board. A driver that was slow to start gets as long again, up to the
 * second figure, since opening a board can start it too. */
static const double board_patience = 1.75;
static const double slow_board_patience = 15;

/* One initialisation of the library, which lasts as long as any sensor that it found. */
typedef struct {
    ergi_nvml nvml;
    atomic_int users;
    atomic_uint steps; /* that the boards have got through */
    bool is_open;
    unsigned board_count;
    ergi_hardware_id common; /* what all boards have in common */
} session;

typedef struct {
    ergi_nvml_sensor sensor;
    unsigned index;
    ERGI_ARRAY(ergi_hardware_id) slices;
    /* Fixed once the flag is up, so they can be read while the future is stuck. */
    ergi_hardware_id addresses;
    atomic_bool has_addresses;
} board;

typedef struct {
    const session *shared;
    double limit;
    double waited; /* since the latest step */
    unsigned steps;
} patience;

/* Time is counted in short waits, so that a process that was stopped meanwhile loses only one. */
static bool has_ended(ergi_future *future, patience *left) {
    const double moment = 0.05;
    while (left->waited < left->limit) {
        if (ergi_future_wait(future, erg_now() + moment))
            return true;
        unsigned steps = atomic_load(&left->shared->steps);
        left->waited = steps == left->steps ? left->waited + moment : 0;
        left->steps = steps;
    }
    return ergi_future_wait(future, erg_now());
}

static void note_step(const board *it) {
    atomic_fetch_add(&((session *)it->sensor.nvml)->steps, 1);
}

static void release_session(void *argument) {
    session *shared = argument;
    if (atomic_fetch_sub(&shared->users, 1) != 1)
        return;
    if (shared->is_open)
        shared->nvml.nvmlShutdown();
    free(shared);
}

static void discard_board(void *argument) {
    board *it = argument;
    release_session(it->sensor.nvml);
    free(it->slices.items);
    free(it);
}

static void destroy(ergi_sensor *base) {
    discard_board(base);
}

static void read_name(const ergi_nvml *nvml, ergi_nvml_device device, ergi_hardware_id *id) {
    char name[ERGI_NVML_DEVICE_NAME_V2_BUFFER_SIZE] = "";
    if (ERGI_NVML_CALL(nvml, nvmlDeviceGetName, device, name, sizeof name) == ERGI_NVML_SUCCESS)
        ERGI_COPY_STRING(id->name, name);
}

static erg_status read_uuid(const ergi_nvml *nvml, ergi_nvml_device device, ergi_hardware_id *id) {
    char uuid[ERGI_NVML_DEVICE_UUID_V2_BUFFER_SIZE] = "";
    ergi_nvml_result result = nvml->nvmlDeviceGetUUID(device, uuid, sizeof uuid);
    /* Drivers before R470 name a slice "MIG-GPU-board/1/0", which is no UUID. */
    if (result != ERGI_NVML_SUCCESS || ergi_uuid_parse(uuid, id->uuid) != 2 * sizeof id->uuid)
        memset(id->uuid, 0, sizeof id->uuid);
    return ergi_nvml_check(nvml, result, "read a GPU's UUID");
}

static erg_status find_slices(board *it) {
    const ergi_nvml *nvml = it->sensor.nvml;
    ergi_nvml_device whole = it->sensor.device;
    unsigned mode = 0;
    unsigned pending;
    unsigned places = 0;
    ergi_nvml_result result = ERGI_NVML_CALL(nvml, nvmlDeviceGetMigMode, whole, &mode, &pending);
    if (result != ERGI_NVML_SUCCESS || mode != ERGI_NVML_DEVICE_MIG_ENABLE ||
        ERGI_NVML_CALL(nvml, nvmlDeviceGetMaxMigDeviceCount, whole, &places) != ERGI_NVML_SUCCESS)
        return ERG_OK;
    for (unsigned place = 0; place < places; place++) {
        ergi_nvml_device slice;
        ergi_hardware_id id = it->sensor.base.id;
        /* A place may be empty, or belong to another container. */
        result = ERGI_NVML_CALL(nvml, nvmlDeviceGetMigDeviceHandleByIndex, whole, place, &slice);
        if (result != ERGI_NVML_SUCCESS || read_uuid(nvml, slice, &id) != ERG_OK)
            continue;
        read_name(nvml, slice, &id);
        note_step(it);
        if (!ERGI_PUSH(&it->slices, id))
            return ERGI_OUT_OF_MEMORY();
    }
    return ERG_OK;
}

static erg_status list_partitions(ergi_sensor *base, ergi_hardware_id *partitions, size_t capacity,
                                  size_t *count) {
    const board *it = (const board *)base;
    *count = it->slices.count;
    for (size_t i = 0; i < *count && i < capacity; i++)
        partitions[i] = it->slices.items[i];
    return ERG_OK;
}

/* Either a UUID or a PCI address will do. */
static erg_status identify(const ergi_nvml *nvml, ergi_nvml_device device, ergi_hardware_id *id) {
    ergi_nvml_pci pci = {0};
    if (nvml->nvmlDeviceGetPciInfo_v3(device, &pci) == ERGI_NVML_SUCCESS &&
        !ergi_pci_parse(pci.address, &id->pci))
        id->pci = (ergi_pci_address){true, pci.domain, (uint8_t)pci.bus, (uint8_t)pci.device, 0};
    erg_status status = read_uuid(nvml, device, id);
    return id->pci.known ? ERG_OK : status;
}

static erg_status open_board(void *argument) {
    board *it = argument;
    ergi_nvml_sensor *sensor = &it->sensor;
    const ergi_nvml *nvml = sensor->nvml;
    ergi_nvml_result result = nvml->nvmlDeviceGetHandleByIndex_v2(it->index, &sensor->device);
    ERGI_TRY(ergi_nvml_check(nvml, result, "open a GPU"));
    ERGI_TRY(identify(nvml, sensor->device, &sensor->base.id));
    it->addresses = sensor->base.id;
    atomic_store(&it->has_addresses, true);
    read_name(nvml, sensor->device, &sensor->base.id);
    note_step(it);
    ergi_nvml_probe_energy(sensor);
    note_step(it);
    return find_slices(it);
}

typedef struct {
    board *found;
    ergi_future *future; /* NULL if it did not start */
} search;

static erg_status start_search(session *shared, unsigned index, search *started) {
    board *it = calloc(1, sizeof *it);
    if (!it)
        return ERGI_OUT_OF_MEMORY();
    it->index = index;
    it->sensor = (ergi_nvml_sensor){
        .base = {.ops = &it->sensor.ops, .name = "nvml", .id = shared->common},
        .ops = {.read_state = ergi_nvml_read_state,
                .read_load = ergi_nvml_read_load,
                .is_only_power_capped = ergi_nvml_is_only_power_capped,
                .list_processes = ergi_nvml_list_processes,
                .read_holders = ergi_nvml_read_holders,
                .list_partitions = list_partitions,
                .destroy = destroy},
        .nvml = &shared->nvml,
    };
    atomic_fetch_add(&shared->users, 1);
    started->found = it;
    erg_status status = ergi_future_start(open_board, discard_board, it, &started->future);
    if (status != ERG_OK)
        discard_board(it);
    return status;
}

static erg_status fail_as_stuck(void) {
    return ERGI_FAIL(ERG_ERROR_TIMEOUT, "a GPU did not answer NVML in time, and is not measured; "
                                        "it may hang: see whether nvidia-smi does too");
}

static void destroy_silent(ergi_sensor *sensor) {
    free(sensor);
}

/* Listed as unreadable, for the reason in erg_last_error(), so that totals say that they lack it.
 * With its addresses it keeps its place among the GPUs, and so the others keep their indices. */
static erg_status add_silent_board(const board *it, ergi_sensor_list *sensors) {
    static const ergi_sensor_ops ops = {.destroy = destroy_silent};
    ergi_sensor *sensor = malloc(sizeof *sensor);
    if (!sensor || !ERGI_PUSH(sensors, sensor)) {
        free(sensor);
        return ERGI_OUT_OF_MEMORY();
    }
    *sensor = (ergi_sensor){
        .ops = &ops,
        .name = "nvml",
        .id =
            atomic_load(&it->has_addresses) ? it->addresses : ((session *)it->sensor.nvml)->common,
        .model = {.size = sizeof sensor->model, .power_limit_watts = NAN},
    };
    ERGI_COPY_STRING(sensor->unreadable_reason, erg_last_error());
    return ERG_OK;
}

static erg_status end_search(search it, patience *left, ergi_sensor_list *sensors, bool *is_stuck) {
    if (!has_ended(it.future, left)) {
        fail_as_stuck();
        erg_status added = add_silent_board(it.found, sensors);
        ergi_future_abandon(it.future);
        *is_stuck = true;
        return added;
    }
    erg_status status = ergi_future_finish(it.future);
    if (status == ERG_OK && ERGI_PUSH(sensors, &it.found->sensor.base))
        return ERG_OK;
    if (status == ERG_OK)
        status = ERGI_OUT_OF_MEMORY();
    /* One that is withheld or gone does none of this process's work, but any other may. */
    if (status == ERG_ERROR_DRIVER || status == ERG_ERROR_TIMEOUT)
        status = add_silent_board(it.found, sensors);
    discard_board(it.found);
    return status;
}

/* A board that fails hides no other. One that is merely withheld from this process is no failure
 * while another is left. */
static erg_status add_boards(session *shared, double start_seconds, ergi_sensor_list *sensors) {
    unsigned count = shared->board_count;
    search *searches = calloc((size_t)count + 1, sizeof *searches);
    if (!searches)
        return ERGI_OUT_OF_MEMORY();
    bool lacks_memory = false;
    for (unsigned index = 0; index < count; index++)
        lacks_memory |= start_search(shared, index, &searches[index]) != ERG_OK;
    size_t before = sensors->count;
    erg_status status = ERG_OK;
    bool is_stuck = false;
    char loss[ERG_MESSAGE_SIZE] = "";
    patience left = {.shared = shared,
                     .limit = fmax(board_patience, fmin(start_seconds, slow_board_patience))};
    for (unsigned index = 0; index < count; index++) {
        if (searches[index].future)
            status = end_search(searches[index], &left, sensors, &is_stuck);
        lacks_memory |= status == ERG_ERROR_OUT_OF_MEMORY;
        if (status != ERG_OK && status != ERG_ERROR_PERMISSION)
            ERGI_COPY_STRING(loss, erg_last_error());
    }
    free(searches);
    if (lacks_memory)
        return ERGI_OUT_OF_MEMORY();
    if (is_stuck)
        return fail_as_stuck();
    if (sensors->count == before)
        return status;
    return loss[0] ? ERGI_FAIL(ERG_ERROR_DRIVER, "a GPU is not measured: %s", loss) : ERG_OK;
}

static erg_status open_session(void *argument) {
    session *shared = argument;
    ergi_nvml *nvml = &shared->nvml;
    ERGI_TRY(ergi_nvml_open(nvml));
    shared->is_open = true;
    shared->common = (ergi_hardware_id){
        .vendor = ERG_VENDOR_NVIDIA, .kind = ERG_DEVICE_GPU, .name = "NVIDIA GPU"};
    char version[ERGI_NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE] = "";
    if (ERGI_NVML_CALL(nvml, nvmlSystemGetDriverVersion, version, sizeof version) ==
        ERGI_NVML_SUCCESS)
        ERGI_COPY_STRING(shared->common.driver_version, version);
    return ergi_nvml_check(nvml, nvml->nvmlDeviceGetCount_v2(&shared->board_count),
                           "count the GPUs");
}

static erg_status discover(ergi_sensor_list *sensors) {
    session *shared = calloc(1, sizeof *shared);
    if (!shared)
        return ERGI_OUT_OF_MEMORY();
    atomic_init(&shared->users, 1);
    ergi_future *future;
    erg_status status = ergi_future_start(open_session, release_session, shared, &future);
    patience start = {.shared = shared, .limit = start_patience};
    if (status == ERG_OK && !has_ended(future, &start)) {
        ergi_future_abandon(future);
        return ERGI_FAIL(ERG_ERROR_TIMEOUT, "NVML did not start within %.0f s; a GPU may hang",
                         start_patience);
    }
    if (status == ERG_OK)
        status = ergi_future_finish(future);
    if (status == ERG_OK)
        status = add_boards(shared, start.waited, sensors);
    release_session(shared);
    return status;
}

const ergi_sensor_backend ergi_nvml_backend = {
    .name = "nvml",
    .remedy = "install NVIDIA's driver; in a container, add `utility` to "
              "NVIDIA_DRIVER_CAPABILITIES",
    .discover = discover,
};
