#include "cupti/replay/graph_order.h"

#include "base/hash.h"
#include "base/table.h"
#include "cupti/replay/gpu.h"

#include <stdlib.h>

/* Vertices and edges are numbered from 1. */
typedef struct {
    size_t first_edge; /* of those that leave it */
    size_t waits;      /* for so many others; SIZE_MAX once it has its place */
} vertex;

typedef struct {
    size_t to, next;
} edge;

static uint64_t hash_of(ergi_cu_node node) {
    return ergi_hash(ERGI_HASH_START, &(uintptr_t){(uintptr_t)node}, sizeof(uintptr_t));
}

/* The caller frees the edges. NULL on failure. */
static edge *read_edges(ergi_cu_graph graph, const ergi_table *numbers, vertex *vertices) {
    size_t count = 0;
    if (ergi_cuda_replay.cuGraphGetEdges_v2(graph, NULL, NULL, NULL, &count))
        return NULL;
    edge *edges = calloc(count + 1, sizeof *edges);
    ergi_cu_node *ends = calloc(2 * count + 1, sizeof(ergi_cu_node)), *targets = ends + count;
    /* The driver refuses to leave out the kinds of edges, though any is kept by running in turn. */
    uint64_t *kinds = calloc(count + 1, sizeof *kinds);
    bool is_read = edges && ends && kinds &&
                   (!count || !ergi_cuda_replay.cuGraphGetEdges_v2(graph, ends, targets,
                                                                   (void *)kinds, &count));
    for (size_t i = 0; is_read && i < count; i++) {
        size_t from = ergi_table_get(numbers, hash_of(ends[i]));
        size_t to = ergi_table_get(numbers, hash_of(targets[i]));
        edges[i + 1] = (edge){to, vertices[from].first_edge};
        vertices[from].first_edge = i + 1;
        vertices[to].waits++;
        is_read = from && to;
    }
    free(ends);
    free(kinds);
    if (!is_read)
        free(edges);
    return is_read ? edges : NULL;
}

static bool sort(const ergi_cu_node *nodes, size_t count, vertex *vertices, const edge *edges,
                 ergi_cu_node *sorted) {
    size_t placed = 0;
    for (size_t at = 1; at <= count;) {
        size_t next = at + 1;
        if (vertices[at].waits == 0) {
            vertices[at].waits = SIZE_MAX;
            sorted[placed++] = nodes[at - 1];
            for (size_t i = vertices[at].first_edge; i; i = edges[i].next)
                if (--vertices[edges[i].to].waits == 0 && edges[i].to < next)
                    next = edges[i].to;
        }
        at = next;
    }
    return placed == count;
}

ergi_cu_node *ergi_graph_order(ergi_cu_graph graph, size_t *count) {
    if (ergi_cuda_replay.cuGraphGetNodes(graph, NULL, count))
        return NULL;
    ergi_cu_node *nodes = calloc(*count + 1, sizeof(ergi_cu_node));
    ergi_cu_node *sorted = calloc(*count + 1, sizeof(ergi_cu_node));
    vertex *vertices = calloc(*count + 1, sizeof *vertices);
    ergi_table numbers = {0};
    bool is_read = nodes && sorted && vertices &&
                   (!*count || !ergi_cuda_replay.cuGraphGetNodes(graph, nodes, count));
    for (size_t i = 0; is_read && i < *count; i++)
        is_read = ergi_table_set(&numbers, hash_of(nodes[i]), (uint32_t)i + 1);
    edge *edges = is_read ? read_edges(graph, &numbers, vertices) : NULL;
    if (!edges || !sort(nodes, *count, vertices, edges, sorted)) {
        free(sorted);
        sorted = NULL;
    }
    free(edges);
    free(numbers.slots);
    free(vertices);
    free(nodes);
    return sorted;
}
