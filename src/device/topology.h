/* How ROCm and Level Zero count their GPUs, from sysfs. Neither counts one whose render node this
 * process lacks. */
#ifndef ERGI_DEVICE_TOPOLOGY_H
#define ERGI_DEVICE_TOPOLOGY_H

#include "device/gpu_list.h"

/* Puts the list in the order of the kernel's compute nodes, and gives it ROCm's UUIDs. */
void ergi_count_as_rocm(ergi_gpu_list *list);

/* Counts the tiles, and puts an integrated GPU last unless ZE_ENABLE_PCI_ID_DEVICE_ORDER is on. */
void ergi_count_as_level_zero(ergi_gpu_list *list);

#endif
