#ifndef ERGI_TRACE_CUPTI_REPLAY_GRAPH_ORDER_H
#define ERGI_TRACE_CUPTI_REPLAY_GRAPH_ORDER_H

#include "vendor/cuda.h"

/* A graph's nodes, each after those that it depends on, and otherwise as they were added: that
 * keeps a memset beside the kernel that it prepares. The caller frees them. NULL on failure. */
ergi_cu_node *ergi_graph_order(ergi_cu_graph graph, size_t *count);

#endif
