/* NVIDIA does not document the format. This follows what nvcc 13.0 writes: a header, then entries,
 * each a header and a cubin, PTX or LTO code. */
#include "store/fatbin.h"

#include "common/limits.h"
#include "common/text.h"

#include <lz4.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

typedef struct {
    char magic[4];
    uint16_t version, header_bytes;
    uint64_t payload_bytes;
} fatbin_header;

typedef struct {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t payload_bytes; /* with padding */
    uint32_t compressed_bytes, unused[2];
    uint32_t capability, name_offset, name_bytes;
    uint64_t flags, reserved, unpacked_bytes;
} entry_header;

enum {
    KIND_CUBIN = 2,
    FLAG_LZ4 = 0x2000,
    FLAG_ZSTANDARD = 0x8000,
    FLAG_SUFFIX_A = 0x100000,
    FLAG_SUFFIX_F = 0x200000,
    MOST_CAPABILITY = 999,
};

static char *damaged(const char *what) {
    return text_format("a fat binary is damaged or cut short: %s", what);
}

static char *add_cubin(const entry_header *entry, const char *payload, cubin_list *list) {
    stored_cubin cubin = {.data = payload,
                          .stored_bytes = entry->payload_bytes,
                          .bytes = entry->payload_bytes,
                          .fatbin = list->fatbin_count,
                          .capability = (int)entry->capability};
    if (entry->flags & (FLAG_SUFFIX_A | FLAG_SUFFIX_F))
        cubin.suffix = entry->flags & FLAG_SUFFIX_A ? 'a' : 'f';
    if (entry->flags & (FLAG_LZ4 | FLAG_ZSTANDARD)) {
        cubin.compression = entry->flags & FLAG_LZ4 ? CUBIN_LZ4 : CUBIN_ZSTANDARD;
        cubin.stored_bytes = entry->compressed_bytes;
        cubin.bytes = entry->unpacked_bytes;
    }
    if (cubin.stored_bytes > entry->payload_bytes || cubin.bytes == 0 || entry->capability == 0 ||
        entry->capability > MOST_CAPABILITY)
        return damaged("an entry makes no sense");
    if (cubin.bytes >> 20 >= LIMIT_CUBIN_MEBIBYTES ||
        cubin.stored_bytes >> 20 >= LIMIT_CUBIN_MEBIBYTES)
        return text_format("a cubin is over the limit of %d MiB", LIMIT_CUBIN_MEBIBYTES);
    list->cubins = xgrow(list->cubins, list->count, sizeof cubin);
    list->cubins[list->count++] = cubin;
    return NULL;
}

static char *list_entries(const char *at, const char *end, cubin_list *list) {
    char *failure = NULL;
    for (entry_header entry; at < end && !failure; at += entry.header_bytes + entry.payload_bytes) {
        size_t left = (size_t)(end - at);
        if (left < sizeof entry)
            return damaged("it ends within an entry's header");
        memcpy(&entry, at, sizeof entry);
        if (entry.header_bytes < sizeof entry || entry.header_bytes > left ||
            entry.payload_bytes > left - entry.header_bytes)
            return damaged("an entry runs past its end");
        if (entry.kind == KIND_CUBIN)
            failure = add_cubin(&entry, at + entry.header_bytes, list);
    }
    return failure;
}

char *fatbin_list_cubins(const char *data, size_t bytes, cubin_list *list) {
    char *failure = NULL;
    for (const char *at = data, *end = data + bytes; at < end && !failure;) {
        if (*at == '\0') { /* the linker's padding */
            at++;
            continue;
        }
        fatbin_header header;
        size_t left = (size_t)(end - at);
        if (left < sizeof header)
            return damaged("it ends within its header");
        memcpy(&header, at, sizeof header);
        if (memcmp(header.magic, FATBIN_MAGIC, sizeof header.magic) != 0)
            return damaged("it has no header");
        if (header.header_bytes < sizeof header || header.header_bytes > left ||
            header.payload_bytes > left - header.header_bytes)
            return damaged("it runs past the end");
        at += header.header_bytes;
        failure = list_entries(at, at + header.payload_bytes, list);
        at += header.payload_bytes;
        list->fatbin_count++;
    }
    return failure;
}

static bool decompress(cubin_unpacker *self, const stored_cubin *cubin) {
    if (cubin->compression == CUBIN_LZ4)
        return LZ4_decompress_safe(cubin->data, self->buffer, (int)cubin->stored_bytes,
                                   (int)cubin->bytes) == (int)cubin->bytes;
    if (!self->zstandard && !(self->zstandard = ZSTD_createDCtx()))
        out_of_memory();
    return ZSTD_decompressDCtx(self->zstandard, self->buffer, cubin->bytes, cubin->data,
                               cubin->stored_bytes) == cubin->bytes;
}

char *cubin_unpack(cubin_unpacker *unpacker, const stored_cubin *cubin, const char **data) {
    *data = cubin->data;
    if (cubin->compression == CUBIN_PLAIN)
        return NULL;
    if (cubin->bytes > unpacker->capacity) {
        unpacker->buffer = xresize(unpacker->buffer, cubin->bytes, 1);
        unpacker->capacity = cubin->bytes;
    }
    *data = unpacker->buffer;
    return decompress(unpacker, cubin) ? NULL : damaged("a cubin does not decompress");
}

void cubin_unpacker_free(cubin_unpacker *unpacker) {
    free(unpacker->buffer);
    ZSTD_freeDCtx(unpacker->zstandard);
}
