/* The recording format, which docs/formats.md describes. Within a version it may gain tables,
 * columns, metadata keys and kinds, which older readers pass over. */
#ifndef STORE_FORMAT_H
#define STORE_FORMAT_H

#include <sqlite3.h>

enum { RECORDING_APPLICATION_ID = 0x67657267 /* "gerg" */, RECORDING_VERSION = 1 };

/* Kinds of device that a run watched, and that do not count towards its total. */
#define UNUSED_GPU_KIND "unused_gpu"
#define HIDDEN_GPU_KIND "hidden_gpu"

#define DEVICE_COLUMNS                                                                             \
    "id, kind, name, unique_id, board_id, pci, sensor, driver_version, has_counter, has_power, "   \
    "has_history, counter_period_seconds, counter_lag_seconds, counter_wrap_joules, "              \
    "power_period_seconds, power_lag_seconds, power_window_seconds, power_delay_seconds, "         \
    "power_limit_watts, warnings"

extern const char recording_schema[];
extern const char trace_schema[];

/* sqlite3_open_v2() for a path that is only ever a file's, never ":memory:" or a URI. */
int recording_connect(const char *path, int flags, sqlite3 **database);

#endif
