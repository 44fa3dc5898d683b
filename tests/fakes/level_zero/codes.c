/* What the test kernels do, in C. */
#include "fakes/level_zero/fake.h"

static size_t threads(const fake_call *call) {
    return (size_t)call->grid[0] * call->block[0];
}

static void add_step(const fake_call *call) {
    uint32_t *data = call->arguments[0].pointer;
    for (size_t i = 0; i < threads(call); i++)
        data[i] = data[i] * 3 + call->arguments[1].u32;
}

static void nothing(const fake_call *call) {
}

static double microseconds(const fake_call *call) {
    return call->arguments[0].u32 * 1e-6;
}

const fake_code fake_codes[] = {
    {"triple_and_add", "b4", add_step, NULL},
    {"pause", "4", nothing, microseconds},
    {"every_kind", "bbl8vvv", nothing, NULL},
    {NULL, NULL, NULL, NULL},
};
