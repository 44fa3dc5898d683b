/* FAKE_GPUS. */
#include "fakes/board/board.h"
#include "fakes/board/internal.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_KEYS = 48 };

typedef struct {
    const char *keys[MAX_KEYS];
    const char *values[MAX_KEYS];
    int count;
    char default_uuid[48];
    char default_pci[24];
} gpu_keys;

typedef struct setup {
    struct setup *previous; /* kept, since callers hold its text */
    char *source;
    char *pieces;
    gpu_keys gpus[FAKE_BOARD_MAX_GPUS];
    int count;
} setup;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static locale_t c_locale;
static setup *latest;

static void lock_mutex(void) {
    pthread_mutex_lock(&mutex);
}

void fake_board_unlock(void) {
    pthread_mutex_unlock(&mutex);
}

static void start(void) {
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    pthread_atfork(lock_mutex, fake_board_unlock, fake_board_unlock);
}

void fake_board_lock(void) {
    pthread_once(&once, start);
    lock_mutex();
}

locale_t fake_board_c_locale(void) {
    pthread_once(&once, start);
    return c_locale;
}

static void add_key(gpu_keys *gpu, const char *key, const char *value) {
    if (gpu->count == MAX_KEYS)
        abort();
    gpu->keys[gpu->count] = key;
    gpu->values[gpu->count++] = value;
}

static void parse_gpu(gpu_keys *gpu, unsigned index, char *text) {
    for (char *value; (value = strsep(&text, ","));) {
        const char *key = strsep(&value, "=");
        add_key(gpu, key, value ? value : "1");
    }
    /* The first match wins, so the defaults come last. */
    snprintf(gpu->default_uuid, sizeof gpu->default_uuid,
             "GPU-fa4e%04x-1111-2222-3333-444444444400", index);
    snprintf(gpu->default_pci, sizeof gpu->default_pci, "0000:%02x:00.0", 0x10 + index);
    add_key(gpu, "name", "NVIDIA H100 80GB HBM3");
    add_key(gpu, "uuid", gpu->default_uuid);
    add_key(gpu, "pci", gpu->default_pci);
    add_key(gpu, "idle", "120");
    add_key(gpu, "limit", "700");
    add_key(gpu, "memory", "85520809984");
    add_key(gpu, "capability", "9.0");
    add_key(gpu, "lag", "0.0125");
    add_key(gpu, "sample_lag", "0.0132");
    add_key(gpu, "mig", "0");
}

static setup *parse(const char *source) {
    setup *parsed = calloc(1, sizeof *parsed);
    if (!parsed)
        abort();
    parsed->previous = latest;
    parsed->source = strdup(source);
    parsed->pieces = strdup(source);
    if (!parsed->source || !parsed->pieces)
        abort();
    char *rest = *source ? parsed->pieces : NULL;
    for (; rest && parsed->count < FAKE_BOARD_MAX_GPUS; parsed->count++)
        parse_gpu(&parsed->gpus[parsed->count], (unsigned)parsed->count, strsep(&rest, ";"));
    return parsed;
}

static const setup *current_setup(void) {
    const char *source = getenv("FAKE_GPUS");
    if (!source)
        source = "mig=0";
    fake_board_lock();
    if (!latest || strcmp(latest->source, source) != 0)
        latest = parse(source);
    const setup *current = latest;
    fake_board_unlock();
    return current;
}

int fake_board_count(void) {
    return current_setup()->count;
}

const char *fake_board_text(int gpu, const char *key, const char *fallback) {
    const setup *current = current_setup();
    if (gpu < 0 || gpu >= current->count)
        return fallback;
    const gpu_keys *keys = &current->gpus[gpu];
    for (int i = 0; i < keys->count; i++)
        if (strcmp(keys->keys[i], key) == 0)
            return keys->values[i];
    return fallback;
}

double fake_board_parse(const char *number) {
    return strtod_l(number, NULL, fake_board_c_locale());
}

double fake_board_number(int gpu, const char *key, double fallback) {
    const char *text = fake_board_text(gpu, key, NULL);
    return text ? fake_board_parse(text) : fallback;
}

bool fake_board_flag(int gpu, const char *key) {
    return fake_board_number(gpu, key, 0) != 0;
}

void fake_board_uuid(int gpu, int slice, uint8_t uuid[16]) {
    const char *text = fake_board_text(gpu, "uuid", "");
    if (strncmp(text, "GPU-", 4) == 0)
        text += 4;
    memset(uuid, 0, 16);
    for (int digits = 0; *text && digits < 32; text++) {
        if (*text == '-')
            continue;
        unsigned long digit = strtoul((char[]){*text, '\0'}, NULL, 16);
        uuid[digits / 2] |= (uint8_t)(digits % 2 ? digit : digit << 4);
        digits++;
    }
    if (slice != FAKE_BOARD_WHOLE)
        uuid[15] = (uint8_t)(slice + 1);
}

fake_pci fake_board_pci(int gpu) {
    fake_pci pci = {0};
    sscanf(fake_board_text(gpu, "pci", ""), "%x:%x:%x.%x", &pci.domain, &pci.bus, &pci.device,
           &pci.function);
    return pci;
}
