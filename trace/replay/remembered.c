#include "replay/remembered.h"

#include "base/array.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/table.h"
#include "log.h"
#include "replay/shape.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The numbers of a line, which channel.h describes. */
enum { GRID, BLOCK = 3, SHARED = 6, REGISTERS, ORIGINAL, LOOPED, MILLIWATTS, NUMBERS };

/* At another duration it runs at other clocks, or on other data. */
static const double same_kernel_fraction = 0.06;
static const double timer_seconds = 2e-7;

typedef struct {
    uint32_t earlier; /* the number of an entry with the same identity, or 0 */
    double original_seconds, looped_seconds, dynamic_watts;
} entry;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static ERGI_ARRAY(entry) entries; /* numbered from 1 */
static ergi_table latest_entries;

static uint64_t identity_of(uint32_t device, uint64_t shape, uint32_t registers) {
    uint64_t both = (uint64_t)device << 32 | registers;
    return ergi_hash(shape, &both, sizeof both);
}

static void add_line(uint32_t device, char *line) {
    uint64_t numbers[NUMBERS];
    uint32_t sizes[ORIGINAL];
    for (size_t i = 0; i < NUMBERS; i++) {
        if (*line < '0' || *line > '9')
            return;
        numbers[i] = strtoull(line, &line, 10);
        if (*line++ != ' ')
            return;
    }
    for (size_t i = 0; i < ERGI_COUNT_OF(sizes); i++)
        sizes[i] = (uint32_t)numbers[i];
    uint64_t shape = ergi_shape_of(line, &sizes[GRID], &sizes[BLOCK], sizes[SHARED]);
    uint64_t identity = identity_of(device, shape, sizes[REGISTERS]);
    entry added = {ergi_table_get(&latest_entries, identity), 1e-9 * (double)numbers[ORIGINAL],
                   1e-9 * (double)numbers[LOOPED], 1e-3 * (double)numbers[MILLIWATTS]};
    if (ERGI_PUSH(&entries, added))
        ergi_table_set(&latest_entries, identity, (uint32_t)entries.count);
}

void ergi_remembered_load(uint32_t device, const char *uuid) {
    const char *folder = secure_getenv(ERG_REMEMBERED_VARIABLE);
    char path[PATH_MAX], *text = NULL;
    size_t bytes = 0;
    if (!folder || snprintf(path, sizeof path, "%s/%s", folder, uuid) >= (int)sizeof path ||
        ergi_file_read(path, &text, &bytes) != ERG_OK)
        return;
    pthread_mutex_lock(&mutex);
    for (char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        add_line(device, line);
    }
    ergi_log("%zu loops are remembered, with those of %s", entries.count, path);
    pthread_mutex_unlock(&mutex);
    free(text);
}

bool ergi_remembered_find(uint32_t device, uint64_t shape, uint32_t registers, double seconds,
                          erg_channel_remembered *found) {
    pthread_mutex_lock(&mutex);
    uint32_t number = ergi_table_get(&latest_entries, identity_of(device, shape, registers));
    for (; number; number = entries.items[number - 1].earlier) {
        const entry *each = &entries.items[number - 1];
        if (fabs(each->original_seconds - seconds) > same_kernel_fraction * seconds + timer_seconds)
            continue;
        found->dynamic_watts = each->dynamic_watts;
        found->looped_seconds = each->looped_seconds;
        break;
    }
    pthread_mutex_unlock(&mutex);
    return number != 0;
}
