#include "cupti/buffers.h"

#include "base/array.h"
#include "base/channel.h"
#include "cupti/activity.h"
#include "cupti/subscription.h"
#include "log.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { LEAST_BYTES = 1 << 10, MOST_BYTES = 1 << 20, MOST_LENT_BYTES = 128 << 20 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static ERGI_ARRAY(uint8_t *) lent;
static size_t lent_bytes;
static bool has_finished;
static _Atomic uint64_t exchanges;

/* So that the receiver can warn of a process that ends without its exit handlers. */
static void tell_receiver(void) {
    ergi_channel_set_withholding(lent.count > 0 && !has_finished);
}

/* CUPTI keeps a buffer until all its work has ended, which on a busy GPU is only once it is full.
 * So each is sized to fill in a fraction of a second. */
static size_t next_size(void) {
    static size_t bytes = LEAST_BYTES;
    static double last_request;
    double seconds = erg_now() - last_request;
    last_request += seconds;
    if (seconds < 0.05 && bytes < MOST_BYTES)
        bytes *= 2;
    else if (seconds > 0.15 && bytes > LEAST_BYTES)
        bytes /= 2;
    return bytes;
}

/* Without a buffer, CUPTI drops records and counts them. */
static void lend(uint8_t **buffer, size_t *bytes, size_t *most_records) {
    pthread_mutex_lock(&mutex);
    exchanges++;
    size_t size = next_size();
    *buffer = lent_bytes + size <= MOST_LENT_BYTES ? malloc(size) : NULL;
    if (*buffer && !ERGI_PUSH(&lent, *buffer)) {
        free(*buffer);
        *buffer = NULL;
    }
    *bytes = *buffer ? size : 0;
    *most_records = 0;
    lent_bytes += *bytes;
    tell_receiver();
    pthread_mutex_unlock(&mutex);
}

/* False for the buffer of a profiler that came before us. */
static bool take_back(const uint8_t *buffer, size_t bytes) {
    pthread_mutex_lock(&mutex);
    size_t index = 0;
    while (index < lent.count && lent.items[index] != buffer)
        index++;
    bool is_ours = index < lent.count;
    if (is_ours) {
        lent.items[index] = lent.items[--lent.count];
        lent_bytes -= bytes;
        tell_receiver();
    }
    pthread_mutex_unlock(&mutex);
    return is_ours;
}

static void complete(ergi_cu_context context, uint32_t stream, uint8_t *buffer, size_t bytes,
                     size_t valid_bytes) {
    (void)context;
    (void)stream;
    exchanges++;
    ergi_activity_send(buffer, valid_bytes);
    if (take_back(buffer, bytes))
        free(buffer);
}

void ergi_buffers_finish(void) {
    pthread_mutex_lock(&mutex);
    has_finished = true;
    tell_receiver();
    pthread_mutex_unlock(&mutex);
}

bool ergi_buffers_are_lent(void) {
    pthread_mutex_lock(&mutex);
    bool are_lent = lent.count > 0;
    pthread_mutex_unlock(&mutex);
    return are_lent;
}

uint64_t ergi_buffers_exchanges(void) {
    return exchanges;
}

ergi_cupti_result ergi_buffers_record(bool records) {
    static const unsigned transfers[] = {ERGI_CUPTI_ACTIVITY_KIND_MEMCPY,
                                         ERGI_CUPTI_ACTIVITY_KIND_MEMSET,
                                         ERGI_CUPTI_ACTIVITY_KIND_MEMCPY2};
    ergi_cupti_result (*set)(unsigned) =
        records ? ergi_cupti.cuptiActivityEnable : ergi_cupti.cuptiActivityDisable;
    ergi_cupti_result result = set(ERGI_CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    for (size_t i = 0; result == ERGI_CUPTI_SUCCESS && i < ERGI_COUNT_OF(transfers); i++) {
        ergi_cupti_result refusal = set(transfers[i]);
        if (refusal && records)
            ergi_notify("no_transfers", "some copies or memsets were not traced: %s",
                        ergi_cupti_text(refusal));
    }
    return result;
}

ergi_cupti_result ergi_buffers_start(void) {
    ergi_activity_start_clock();
    ergi_cupti_result result = ergi_cupti.cuptiActivityRegisterCallbacks(lend, complete);
    return result ? result : ergi_buffers_record(true);
}
