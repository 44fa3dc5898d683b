#include "sensor/gpu_metrics.h"

#include "base/array.h"

#include <math.h>

typedef struct {
    size_t offset;
    size_t width; /* 0 for a field that is absent */
} field;

typedef struct {
    uint8_t format, first_content, last_content;
    field power;
    double per_watt;
    field energy;
} layout;

/* Versions move their fields, so an unknown one is not guessed at. Left out: 1.0 and 2.0, which
 * the kernel advises against, and 2.2, whose power is in W or mW depending on the firmware. */
static const layout layouts[] = {
    {1, 1, 3, {22, 2}, 1, {24, 8}},  /* Radeon, MI100, MI200 */
    {1, 4, 4, {10, 2}, 1, {24, 8}},  /* MI300 and later */
    {1, 5, 5, {10, 2}, 1, {88, 8}},  /* after 4 VCN and 32 JPEG engines */
    {1, 6, 6, {10, 2}, 1, {16, 8}},  /* without those */
    {1, 7, 8, {10, 2}, 1, {24, 8}},  /* after the memory bandwidth */
    {2, 1, 1, {40, 2}, 1e3, {0, 0}}, /* APUs */
    {2, 3, 4, {40, 2}, 1e3, {0, 0}}, {3, 0, 0, {112, 4}, 1e3, {0, 0}},
};

enum { HEADER_BYTES = 4, TAGGED_CONTENT = 9, POWER_TAG = 3, ENERGY_TAG = 7 };

static uint64_t little_endian(const uint8_t *bytes, size_t width) {
    uint64_t value = 0;
    while (width-- > 0)
        value = value << 8 | bytes[width];
    return value;
}

/* The driver starts a table as all ones, and some firmware writes 0 for what it does not know. */
static double read_field(const uint8_t *bytes, size_t length, field at) {
    if (at.width == 0 || at.offset + at.width > length)
        return NAN;
    uint64_t value = little_endian(bytes + at.offset, at.width);
    return value == 0 || value == UINT64_MAX >> (64 - 8 * at.width) ? NAN : (double)value;
}

/* Version 1.9 is a 32-bit count, then packed entries: a 64-bit tag and the values it describes. */
static field find_tagged(const uint8_t *bytes, size_t length, uint64_t wanted) {
    for (size_t offset = HEADER_BYTES + 4; offset + 8 <= length;) {
        uint64_t tag = little_endian(bytes + offset, 8);
        uint64_t type = tag >> 20 & 0xf; /* u8, s8, u16, ... s64 */
        size_t values = tag & 0x3ff;
        if (type > 7 || values == 0)
            break;
        field at = {offset + 8, (size_t)1 << type / 2};
        if ((tag >> 10 & 0x3ff) == wanted)
            return at;
        offset = at.offset + values * at.width;
    }
    return (field){0};
}

static layout layout_of(const uint8_t *bytes, size_t length) {
    uint8_t format = bytes[2];
    uint8_t content = bytes[3];
    if (format == 1 && content == TAGGED_CONTENT)
        return (layout){.power = find_tagged(bytes, length, POWER_TAG),
                        .per_watt = 1,
                        .energy = find_tagged(bytes, length, ENERGY_TAG)};
    for (const layout *each = layouts; each < layouts + ERGI_COUNT_OF(layouts); each++)
        if (each->format == format && each->first_content <= content &&
            content <= each->last_content)
            return *each;
    return (layout){.per_watt = 1};
}

ergi_gpu_metrics ergi_gpu_metrics_parse(const uint8_t *bytes, size_t length) {
    if (length < HEADER_BYTES)
        return (ergi_gpu_metrics){.socket_watts = NAN, .joules = NAN};
    size_t stated_length = little_endian(bytes, 2);
    if (stated_length < length)
        length = stated_length;
    layout fields = layout_of(bytes, length);
    return (ergi_gpu_metrics){
        .is_apu = bytes[2] == 2 || bytes[2] == 3,
        .socket_watts = read_field(bytes, length, fields.power) / fields.per_watt,
        .joules = read_field(bytes, length, fields.energy) * 0x1p-16,
        .states_energy_unit = bytes[2] == 1 && bytes[3] >= 4,
    };
}
