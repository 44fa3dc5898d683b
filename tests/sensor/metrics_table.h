/* gpu_metrics tables of the MI200 and later. The compiler places the fields, from the order in the
 * kernel's kgd_pp_interface.h, so the parser's offsets are checked and not repeated. */
#ifndef TESTS_SENSOR_METRICS_TABLE_H
#define TESTS_SENSOR_METRICS_TABLE_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    uint16_t size;
    uint8_t format, content;
} metrics_header;

typedef union {
    uint8_t bytes[128];
    metrics_header header;
    struct {
        metrics_header header;
        uint16_t temperatures[6], activities[3], watts;
        uint64_t energy;
    } v3;
    struct {
        metrics_header header;
        uint16_t temperatures[3], watts, activities[2], vcn[4];
        uint64_t energy;
    } v4;
    struct {
        metrics_header header;
        uint16_t temperatures[3], watts, activities[2], vcn[4], jpeg[32];
        uint64_t energy;
    } v5;
    struct {
        metrics_header header;
        uint16_t temperatures[3], watts, activities[2];
        uint64_t energy;
    } v6;
    struct {
        metrics_header header;
        uint16_t temperatures[3], watts, activities[2];
        uint64_t bandwidth, energy;
    } v7;
    struct __attribute__((packed)) {
        metrics_header header;
        int32_t count;
        uint64_t temperatures_tag;
        uint16_t temperatures[3];
        uint64_t watts_tag;
        uint16_t watts;
        uint64_t energy_tag, energy;
    } v9;
} metrics_table;

static inline uint64_t metrics_tag(uint64_t unit, uint64_t type, uint64_t id, uint64_t values) {
    return unit << 24 | type << 20 | id << 10 | values;
}

/* Version 1.`content`. */
static inline metrics_table metrics_table_of(uint8_t content, uint16_t watts, double joules) {
    metrics_table table;
    memset(&table, 0xff, sizeof table);
    table.header = (metrics_header){sizeof table, 1, content};
#define FILL(version)                                                                              \
    (table.version.watts = watts, table.version.energy = (uint64_t)(joules * 65536))
    switch (content) {
    case 3: FILL(v3); break;
    case 4: FILL(v4); break;
    case 5: FILL(v5); break;
    case 6: FILL(v6); break;
    case 9:
        FILL(v9);
        table.v9.count = 3;
        table.v9.temperatures_tag = metrics_tag(2, 2, 0, 3);
        table.v9.watts_tag = metrics_tag(3, 2, 3, 1);
        table.v9.energy_tag = metrics_tag(0, 6, 7, 1);
        break;
    default: FILL(v7);
    }
#undef FILL
    return table;
}

#endif
