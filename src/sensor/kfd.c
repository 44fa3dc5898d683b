#include "sensor/kfd.h"

#include "sensor/sysfs.h"

#include <stdlib.h>
#include <string.h>

uint64_t ergi_kfd_property(const char *properties, const char *key) {
    const char *line = strstr(properties, key);
    return line ? strtoull(line + strlen(key), NULL, 10) : 0;
}

/* 0, the processors' id, if there is none. */
static unsigned read_id(const ergi_path *folder, const char *name) {
    char digits[16];
    ergi_sysfs_text(folder, name, digits, sizeof digits);
    return (unsigned)strtoul(digits, NULL, 10);
}

ergi_kfd_board ergi_kfd_find_board(const ergi_pci_address *pci, bool is_partitioned) {
    ergi_kfd_board board = {0};
    ergi_path root = ergi_sysfs_root();
    ergi_path_list nodes = {0};
    ergi_sysfs_list(&root, "class/kfd/kfd/topology/nodes/[0-9]*", &nodes);
    for (size_t i = 0; i < nodes.count && board.count < ERGI_COUNT_OF(board.ids); i++) {
        char properties[4096] = "\n";
        ergi_sysfs_text(&nodes.items[i], "properties", properties + 1, sizeof properties - 1);
        uint64_t location = ergi_kfd_property(properties, "\nlocation_id ");
        if (ergi_kfd_property(properties, "\ndomain ") != pci->domain ||
            (location >> 8 & 0xff) != pci->bus || (location >> 3 & 0x1f) != pci->device ||
            ((location & 7) != pci->function && !is_partitioned))
            continue;
        board.ids[board.count] = read_id(&nodes.items[i], "gpu_id");
        board.count += board.ids[board.count] != 0;
    }
    free(nodes.items);
    return board;
}

/* A process has memory and statistics on every GPU that it sees, so only queues show its use. */
erg_status ergi_kfd_list_processes(const ergi_kfd_board *board, pid_t *pids, size_t capacity,
                                   size_t *count) {
    ergi_path root = ergi_sysfs_root();
    ergi_path processes = ergi_path_join(&root, "class/kfd/kfd/proc");
    ergi_path_list queues = {0};
    erg_status status = ergi_sysfs_list(&processes, "[0-9]*/queues/[0-9]*", &queues);
    pid_t listed = 0;
    *count = 0;
    for (size_t q = 0; q < queues.count; q++) {
        const ergi_path *queue = &queues.items[q];
        pid_t pid =
            *queue->text ? (pid_t)strtol(queue->text + strlen(processes.text) + 1, NULL, 10) : 0;
        unsigned id = pid == listed ? 0 : read_id(queue, "gpuid");
        for (size_t i = 0; i < board->count; i++) {
            if (board->ids[i] != id)
                continue;
            if (*count < capacity)
                pids[*count] = pid;
            ++*count;
            listed = pid;
        }
    }
    free(queues.items);
    return status;
}
