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

static void add(const fake_call *call) {
    uint32_t *to = call->arguments[0].pointer;
    const uint32_t *from = call->arguments[1].pointer;
    for (size_t i = 0; i < threads(call); i++)
        to[i] = from[i] + call->arguments[2].u32;
}

static void coordinates(const fake_call *call) {
    uint32_t *to = call->arguments[0].pointer;
    for (uint32_t z = 0; z < call->grid[2] * call->block[2]; z++)
        for (uint32_t y = 0; y < call->grid[1] * call->block[1]; y++)
            for (uint32_t x = 0; x < threads(call); x++)
                *to++ = x + 100 * y + 10000 * z;
}

static void reverse(const fake_call *call) {
    uint32_t size = call->block[0];
    uint32_t staged[FAKE_MAX_GROUP];
    EXPECT((call->arguments[1].u32 + size) * sizeof *staged <= call->arguments[2].u64);
    uint32_t *data = call->arguments[0].pointer;
    for (uint32_t group = 0; group < call->grid[0]; group++, data += size) {
        memcpy(staged, data, size * sizeof *data);
        for (uint32_t i = 0; i < size; i++)
            data[i] = staged[size - 1 - i];
    }
}

static void widen(const fake_call *call) {
    const fake_value *in = call->arguments;
    const int64_t wide[] = {in[1].i8, (int64_t)in[2].u64, in[3].i16, (int64_t)in[4].f32};
    memcpy(in[0].pointer, wide, sizeof wide);
}

static double spin_seconds(const fake_call *call) {
    return 5e-6 + call->arguments[1].u32 * 1e-8;
}

const fake_code fake_codes[] = {
    /* tests/runtime/kernels.cl */
    {"add", "bb4", add, NULL},
    {"coordinates", "b", coordinates, NULL},
    {"reverse", "b4l", reverse, NULL},
    {"widen", "b1824", widen, NULL},
    {"spin", "b4", nothing, spin_seconds},
    /* tests/level_zero/kernels.cl */
    {"triple_and_add", "b4", add_step, NULL},
    {"pause", "4", nothing, microseconds},
    {"every_kind", "bbl8vvv", nothing, NULL},
    {NULL, NULL, NULL, NULL},
};
