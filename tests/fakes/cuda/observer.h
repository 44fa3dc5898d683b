/* How the fake driver tells the fake CUPTI what happens. */
#ifndef TESTS_FAKES_CUDA_OBSERVER_H
#define TESTS_FAKES_CUDA_OBSERVER_H

#include "vendor/cupti.h"

#include <gpuerg/channel.h>

/* What a kernel does with its pointer. With any of these, its double multiplies its duration. */
typedef enum {
    FAKE_EFFECT_NOTHING = 1,
    FAKE_EFFECT_ADD,   /* adds 1 to a float */
    FAKE_EFFECT_CLAIM, /* sets a counter, and has nothing to do if it was set */
    FAKE_EFFECT_SORT,  /* likewise with a float, which does not look like a counter */
    FAKE_EFFECT_ZERO,  /* clears either */
    FAKE_EFFECT_NEED,  /* faults without a cluster, or if its float is 0 */
} fake_effect;

typedef struct {
    const char *name;
    const char *symbol;
    const void *parameters;
    bool has_returned;
    ergi_cu_result result;
    ergi_cu_context context;
    uint32_t correlation;
} fake_call;

typedef struct {
    const ergi_cu_kernel_node *launch; /* NULL for a transfer */
    const char *name;
    uint64_t graph_node; /* 0 outside graphs */
    erg_channel_direction direction;
    size_t bytes;
    double start, end;
    ergi_cupti_place place;
} fake_work;

/* `original` is 0 unless the node is a copy. All but `call` are called under the driver's lock. */
typedef struct {
    void (*call)(fake_call *call);
    void (*work)(const fake_work *work);
    void (*node)(uint64_t node, uint64_t original);
} fake_observer;

void fake_cuda_observe(const fake_observer *observer);
uint32_t fake_cuda_stream_id(ergi_cu_stream stream);

#endif
