#include "device/topology.h"

#include "device/identity.h"
#include "sensor/kfd.h"
#include "sensor/sysfs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static size_t count_matches(const ergi_path *folder, const char *pattern) {
    ergi_path_list matches = {0};
    ergi_sysfs_list(folder, pattern, &matches);
    free(matches.items);
    return matches.count;
}

static ergi_path pci_folder(const ergi_pci_address *pci) {
    char address[ERG_ID_SIZE];
    char line[2 * ERG_ID_SIZE];
    ergi_format_pci(pci, address);
    snprintf(line, sizeof line, "PCI_SLOT_NAME=%s", address);
    ergi_path root = ergi_sysfs_root();
    ergi_path found = {""};
    ergi_path_list cards = {0};
    ergi_sysfs_list(&root, "class/drm/card[0-9]*/device", &cards);
    for (size_t i = 0; address[0] && !found.text[0] && i < cards.count; i++) {
        char uevent[1024];
        ergi_sysfs_text(&cards.items[i], "uevent", uevent, sizeof uevent);
        if (strstr(uevent, line))
            found = cards.items[i];
    }
    free(cards.items);
    return found;
}

/* access() obeys a device cgroup too, and unlike open() it wakes no GPU. */
static bool may_open(const char *path) {
    return access(path, R_OK | W_OK) == 0;
}

/* A container or a job is given its GPUs as render nodes. But a user outside the nodes' group may
 * open none, and can only be watching the whole machine. */
static bool render_nodes_decide(void) {
    if (ergi_sysfs_is_capture())
        return false;
    ergi_path_list nodes = {0};
    ergi_sysfs_list(&(ergi_path){"/dev/dri"}, "renderD[0-9]*", &nodes);
    bool only_watches = nodes.count > 0;
    for (size_t i = 0; i < nodes.count; i++)
        only_watches &= !may_open(nodes.items[i].text) && errno == EACCES;
    free(nodes.items);
    return !only_watches;
}

/* 0 is no render node, of which nothing is known. */
static bool is_withheld(uint64_t render_minor) {
    char path[64];
    snprintf(path, sizeof path, "/dev/dri/renderD%llu", (unsigned long long)render_minor);
    return render_minor && !may_open(path) && render_nodes_decide();
}

static uint64_t render_minor_of(const ergi_pci_address *pci) {
    ergi_path folder = pci_folder(pci);
    ergi_path_list nodes = {0};
    ergi_sysfs_list(&folder, "drm/renderD[0-9]*", &nodes);
    uint64_t minor = nodes.count ? strtoull(strrchr(nodes.items[0].text, 'D') + 1, NULL, 10) : 0;
    free(nodes.items);
    return minor;
}

static void withhold(ergi_gpu_list *list, const erg_device *board) {
    if (list->withheld_count < ERGI_MAX_GPUS)
        list->withheld[list->withheld_count++] = board;
}

static void leave_out_withheld(ergi_gpu_list *list) {
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (is_withheld(render_minor_of(&list->devices[i]->id.pci)))
            withhold(list, list->devices[i]);
        else
            list->devices[kept++] = list->devices[i];
    }
    list->count = kept;
}

static ergi_gpu rocm_gpu(uint64_t unique_id) {
    ergi_gpu gpu = {0};
    for (size_t i = 0; i < sizeof unique_id; i++)
        gpu.uuid[i] = (uint8_t)(unique_id >> (56 - 8 * i));
    return gpu;
}

/* The partitions of one GPU are nodes that differ in the function number. */
static erg_device *device_of_node(const ergi_gpu_list *boards, const char *properties) {
    uint64_t location = ergi_kfd_property(properties, "\nlocation_id ");
    uint64_t domain = ergi_kfd_property(properties, "\ndomain ");
    erg_device *found = NULL;
    for (size_t i = 0; i < boards->count; i++) {
        const ergi_pci_address *pci = &boards->devices[i]->id.pci;
        if (pci->domain == domain && pci->bus == (location >> 8 & 0xff) &&
            pci->device == (location >> 3 & 0x1f) && (!found || pci->function <= (location & 7)))
            found = boards->devices[i];
    }
    return found;
}

/* Replaces the list's boards by the compute nodes of `boards`, if there are any. A node that a
 * cgroup withholds cannot be read, and ROCm does not count it either. */
static bool count_nodes(const ergi_gpu_list *boards, ergi_gpu_list *list) {
    ergi_path root = ergi_sysfs_root();
    ergi_path_list nodes = {0};
    ergi_sysfs_list(&root, "class/kfd/kfd/topology/nodes/[0-9]*", &nodes);
    bool has_nodes = false;
    size_t count = 0;
    for (size_t i = 0; i < nodes.count && count < ERGI_MAX_GPUS; i++) {
        char properties[4096] = "\n";
        ergi_sysfs_text(&nodes.items[i], "properties", properties + 1, sizeof properties - 1);
        if (ergi_kfd_property(properties, "\nsimd_count ") == 0)
            continue;
        has_nodes = true;
        erg_device *board = device_of_node(boards, properties);
        if (is_withheld(ergi_kfd_property(properties, "\ndrm_render_minor "))) {
            withhold(list, board);
            continue;
        }
        list->devices[count] = board;
        list->gpus[count++] = rocm_gpu(ergi_kfd_property(properties, "\nunique_id "));
    }
    free(nodes.items);
    if (has_nodes)
        list->count = count;
    return has_nodes;
}

void ergi_count_as_rocm(ergi_gpu_list *list) {
    const ergi_gpu_list boards = *list;
    leave_out_withheld(list);
    if (boards.count == 0 || count_nodes(&boards, list))
        return;
    for (size_t i = 0; i < list->count; i++) {
        ergi_path folder = pci_folder(&list->devices[i]->id.pci);
        char digits[ERG_ID_SIZE];
        ergi_sysfs_text(&folder, "unique_id", digits, sizeof digits);
        list->gpus[i] = rocm_gpu(strtoull(digits, NULL, 16));
    }
}

/* xe has a folder for each tile. i915 has one for each GT, but an integrated GPU's second GT is
 * only its media engine. */
static size_t count_tiles(const erg_device *device) {
    ergi_path folder = pci_folder(&device->id.pci);
    size_t tiles = count_matches(&folder, "tile[0-9]*");
    return tiles || device->id.pci.bus == 0 ? tiles
                                            : count_matches(&folder, "drm/card*/gt/gt[0-9]*");
}

static const ergi_pci_address INTEGRATED = {.known = true, .device = 2};

static bool has_integrated_intel_gpu(void) {
    ergi_path folder = pci_folder(&INTEGRATED);
    char uevent[1024];
    ergi_sysfs_text(&folder, "uevent", uevent, sizeof uevent);
    return strstr(uevent, "PCI_ID=8086:") && !is_withheld(render_minor_of(&INTEGRATED));
}

static void leave_first_place_empty(ergi_gpu_list *list) {
    memmove(list->devices + 1, list->devices, list->count++ * sizeof(erg_device *));
    list->devices[0] = NULL;
}

static void move_first_to_end(ergi_gpu_list *list) {
    erg_device *first = list->devices[0];
    memmove(list->devices, list->devices + 1, (list->count - 1) * sizeof(erg_device *));
    list->devices[list->count - 1] = first;
}

void ergi_count_as_level_zero(ergi_gpu_list *list) {
    leave_out_withheld(list);
    if (list->count == 0)
        return;
    bool has_integrated =
        ergi_same_pci(&list->devices[0]->id, &(ergi_hardware_id){.pci = INTEGRATED});
    /* It takes an index even without a sensor. */
    if (!has_integrated && list->count < ERGI_MAX_GPUS && has_integrated_intel_gpu()) {
        leave_first_place_empty(list);
        has_integrated = true;
    }
    const char *by_bus = getenv("ZE_ENABLE_PCI_ID_DEVICE_ORDER");
    if (has_integrated && (!by_bus || strtol(by_bus, NULL, 10) == 0))
        move_first_to_end(list);
    for (size_t i = 0; i < list->count; i++)
        list->gpus[i] = (ergi_gpu){.tiles = list->devices[i] ? count_tiles(list->devices[i]) : 1};
}
