#include "sensor/drm_card.h"

#include "base/error.h"
#include "base/future.h"
#include "base/text.h"
#include "sensor/pci_names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

/* The kernel's power management answers this without the driver. */
bool ergi_drm_is_asleep(ergi_sensor *sensor) {
    return ergi_drm_check_awake((ergi_drm_card *)sensor) != ERG_OK;
}

erg_status ergi_drm_check_awake(const ergi_drm_card *card) {
    char status[16];
    ergi_sysfs_text(&card->device, "power/runtime_status", status, sizeof status);
    if (strcmp(status, "suspended") == 0 || strcmp(status, "suspending") == 0)
        return ERGI_FAIL(ERG_ERROR_NOT_READY, "%s is asleep, and reading it would wake it",
                         card->base.id.name);
    return ERG_OK;
}

void ergi_drm_read_limit(const ergi_drm_card *card, const char *const *files, double *watts) {
    double limit = 0; /* which a limit that is switched off reads as */
    for (; *files && limit <= 0; files++)
        ergi_sysfs_number(&card->hwmon, *files, 1e6, &limit);
    if (limit > 0)
        *watts = limit;
}

erg_status ergi_drm_list_users(ergi_sensor *sensor, pid_t *pids, size_t capacity, size_t *count) {
    return ergi_drm_clients_list_users(&sensor->id, &((ergi_drm_card *)sensor)->device, pids,
                                       capacity, count);
}

void ergi_drm_join_dies(ergi_sensor *first, const ergi_sensor *second) {
    ergi_drm_card *board = (ergi_drm_card *)first;
    const ergi_drm_card *die = (const ergi_drm_card *)second;
    board->second_die = die->device;
    for (size_t i = 0; i < die->kfd.count && board->kfd.count < ERGI_COUNT_OF(board->kfd.ids); i++)
        board->kfd.ids[board->kfd.count++] = die->kfd.ids[i];
    /* A container may be given the second alone. */
    if (die->kfd.count)
        board->ops.list_users = die->ops.list_users;
}

static erg_status list_clients(ergi_sensor *sensor, pid_t *pids, size_t capacity, size_t *count) {
    /* ROCm's queues bypass the scheduler that keeps the clients' figures. */
    const ergi_kfd_board *kfd = &((ergi_drm_card *)sensor)->kfd;
    if (kfd->count && ergi_kfd_list_processes(kfd, pids, capacity, count) == ERG_OK && *count > 0) {
        pids[0] = 0;
        *count = 1;
        return ERG_OK;
    }
    return ergi_drm_clients_list(&((ergi_drm_card *)sensor)->clients, &sensor->id, pids, capacity,
                                 count);
}

static erg_status read_holders(ergi_sensor *sensor, double after, ergi_holder *holders,
                               size_t capacity, size_t *count) {
    (void)after;
    ERGI_TRY(ergi_drm_check_awake((ergi_drm_card *)sensor));
    ergi_drm_clients_poll(&((ergi_drm_card *)sensor)->clients, &sensor->id, holders, capacity,
                          count);
    return ERG_OK;
}

static void destroy(ergi_sensor *sensor) {
    free(sensor);
}

/* An in-tree driver has no version but the kernel's. */
static void read_driver_version(const char *driver, ergi_hardware_id *id) {
    ergi_path root = ergi_sysfs_root();
    char file[64];
    snprintf(file, sizeof file, "module/%s/version", driver);
    struct utsname system;
    if (ergi_sysfs_text(&root, file, id->driver_version, sizeof id->driver_version) != ERG_OK &&
        uname(&system) == 0)
        ERGI_COPY_STRING(id->driver_version, system.release);
}

static void read_name(ergi_drm_card *card, unsigned vendor_id) {
    ergi_hardware_id *id = &card->base.id;
    ergi_sysfs_text(&card->device, "product_name", id->name, sizeof id->name);
    if (id->name[0])
        return;
    char product[ERG_NAME_SIZE - 8];
    snprintf(product, sizeof product, "GPU %04x:%04x", vendor_id, card->product_id);
    FILE *list = ergi_pci_names_open();
    if (list) {
        ergi_pci_names_find(list, vendor_id, card->product_id, product, sizeof product);
        fclose(list);
    }
    snprintf(id->name, sizeof id->name, "%s %s", id->vendor == ERG_VENDOR_AMD ? "AMD" : "Intel",
             product);
}

/* False for a card of another driver, or one that is not on PCI. */
static bool identify(ergi_drm_card *card, const char *driver) {
    char uevent[1024];
    ergi_sysfs_text(&card->device, "uevent", uevent, sizeof uevent);
    ergi_hardware_id *id = &card->base.id;
    bool has_driver = false;
    unsigned vendor_id = 0;
    for (char *rest = uevent, *value; (value = strsep(&rest, "\n"));) {
        const char *key = strsep(&value, "=");
        if (value && strcmp(key, "DRIVER") == 0)
            has_driver = strcmp(value, driver) == 0;
        else if (value && strcmp(key, "PCI_SLOT_NAME") == 0)
            ergi_pci_parse(value, &id->pci);
        else if (value && strcmp(key, "PCI_ID") == 0)
            sscanf(value, "%4x:%4x", &vendor_id, &card->product_id);
    }
    if (!has_driver || !id->pci.known)
        return false;
    id->vendor = ergi_vendor_of_pci_id(vendor_id);
    read_name(card, vendor_id);
    read_driver_version(driver, id);
    /* i915 adds one more for each tile, which is a part of the whole. */
    card->hwmon = ergi_sysfs_find(&card->device, "hwmon/hwmon*", "name", driver);
    return true;
}

/* Setting a card up reads its driver's files, which block on a GPU that hangs. */
typedef struct {
    ergi_drm_card card; /* first, so that the card owns all this */
    bool (*set_up)(ergi_drm_card *card);
    bool is_wanted;
} probe;

typedef struct {
    probe *running;
    ergi_future *future;
    ergi_hardware_id id; /* a copy, since the card is the future's */
} search;

typedef ERGI_ARRAY(search) search_list;

static erg_status run_probe(void *argument) {
    probe *it = argument;
    it->is_wanted = it->set_up(&it->card);
    return ERG_OK;
}

static void init_card(ergi_drm_card *card, const char *driver) {
    *card = (ergi_drm_card){
        .base = {.ops = &card->ops,
                 .name = driver,
                 .id.kind = ERG_DEVICE_GPU,
                 .model = {.size = sizeof(erg_sensor_model), .power_limit_watts = NAN}},
        .ops = {.list_clients = list_clients,
                .read_holders = read_holders,
                .is_asleep = ergi_drm_is_asleep,
                .destroy = destroy},
    };
}

static erg_status start_search(const ergi_path *folder, const char *driver,
                               bool (*set_up)(ergi_drm_card *card), search_list *searches) {
    probe *it = malloc(sizeof *it);
    if (!it || !ERGI_RESERVE(searches, searches->count + 1)) {
        free(it);
        return ERGI_OUT_OF_MEMORY();
    }
    init_card(&it->card, driver);
    it->card.card = *folder;
    it->card.device = ergi_path_join(folder, "device");
    it->set_up = set_up;
    if (!identify(&it->card, driver)) {
        free(it);
        return ERG_OK;
    }
    search started = {.running = it, .id = it->card.base.id};
    erg_status status = ergi_future_start(run_probe, free, it, &started.future);
    if (status == ERG_OK)
        searches->items[searches->count++] = started;
    else
        free(it);
    return status;
}

/* It keeps its place among the GPUs, so that the others keep their indices. NULL without memory. */
static ergi_drm_card *silent_card(const ergi_hardware_id *id, const char *driver) {
    ergi_drm_card *card = malloc(sizeof *card);
    if (!card)
        return NULL;
    init_card(card, driver);
    card->base.id = *id;
    snprintf(card->base.unreadable_reason, sizeof card->base.unreadable_reason,
             "a GPU did not answer %s in time, and is not measured; it may hang: see dmesg",
             driver);
    return card;
}

static erg_status end_search(const search *it, const char *driver, double *patience,
                             ergi_sensor_list *sensors) {
    ergi_drm_card *card = &it->running->card;
    if (ergi_future_wait_for(it->future, patience)) {
        ergi_future_finish(it->future);
        if (!it->running->is_wanted) {
            free(card);
            return ERG_OK;
        }
    } else {
        ergi_future_abandon(it->future);
        card = silent_card(&it->id, driver);
    }
    if (card && ERGI_PUSH(sensors, &card->base))
        return ERG_OK;
    free(card);
    return ERGI_OUT_OF_MEMORY();
}

erg_status ergi_drm_discover(const char *driver, bool (*set_up)(ergi_drm_card *card),
                             ergi_sensor_list *sensors) {
    ergi_path root = ergi_sysfs_root();
    ergi_path_list cards = {0};
    search_list searches = {0};
    erg_status status = ergi_sysfs_list(&root, "class/drm/card[0-9]*", &cards);
    for (size_t i = 0; status == ERG_OK && i < cards.count; i++) {
        const char *name = strrchr(cards.items[i].text, '/');
        /* "card0-DP-1" is a connector. */
        if (name && !strchr(name, '-'))
            status = start_search(&cards.items[i], driver, set_up, &searches);
    }
    double patience = ERGI_DISCOVERY_PATIENCE;
    for (size_t i = 0; i < searches.count; i++) {
        erg_status ended = end_search(&searches.items[i], driver, &patience, sensors);
        status = status == ERG_OK ? ended : status;
    }
    free(searches.items);
    free(cards.items);
    return status;
}
