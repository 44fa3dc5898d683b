/* Replays a graph's kernels just before the program launches it. A kernel needs what the steps
 * before it leave in memory, so those are taken first, on replay's stream. Memory is restored after
 * each loop, and the program's own graph is never touched. */
#ifndef ERGI_TRACE_CUPTI_REPLAY_GRAPH_ATTEMPT_H
#define ERGI_TRACE_CUPTI_REPLAY_GRAPH_ATTEMPT_H

#include "cupti/replay/graph.h"

void ergi_graph_attempt(ergi_cu_context context, ergi_graph *graph);

#endif
