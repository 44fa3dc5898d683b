/* KFD, the part of amdgpu through which ROCm computes. */
#ifndef ERGI_SENSOR_KFD_H
#define ERGI_SENSOR_KFD_H

#include "sensor/sensor.h"

/* Its ids for one board: one for each partition. */
typedef struct {
    unsigned ids[8];
    size_t count;
} ergi_kfd_board;

/* From a node's properties. `key` is a line's start, as in "\nsimd_count ". 0 where it is absent.
 */
uint64_t ergi_kfd_property(const char *properties, const char *key);

ergi_kfd_board ergi_kfd_find_board(const ergi_pci_address *pci, bool is_partitioned);

/* The processes with a queue on it. *count may exceed `capacity`. */
erg_status ergi_kfd_list_processes(const ergi_kfd_board *board, pid_t *pids, size_t capacity,
                                   size_t *count);

#endif
