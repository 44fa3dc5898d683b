/* Fat binaries: the cubins of one piece of code for several GPUs, often compressed. Nothing in them
 * is trusted. A `char *` result is NULL, or the cause of a failure, which the caller frees. */
#ifndef STORE_FATBIN_H
#define STORE_FATBIN_H

#include <stdbool.h>
#include <stddef.h>

typedef enum { CUBIN_PLAIN, CUBIN_LZ4, CUBIN_ZSTANDARD } cubin_compression;

typedef struct {
    const char *data; /* within the file */
    size_t stored_bytes, bytes;
    cubin_compression compression;
    size_t fatbin;  /* those with one number were built from the same code */
    int capability; /* 90 for sm_90a; 0 for a file that is itself the cubin */
    char suffix;    /* 'a', 'f' or 0 */
} stored_cubin;

/* Starts as {0}; free(cubins) ends it. */
typedef struct {
    stored_cubin *cubins;
    size_t count;
    size_t fatbin_count;
} cubin_list;

#define FATBIN_MAGIC "\x50\xed\x55\xba"

/* Adds the cubins of the fat binaries that follow each other in `data`. */
char *fatbin_list_cubins(const char *data, size_t bytes, cubin_list *list);

/* Starts as {0}, and serves one cubin after another. */
typedef struct {
    char *buffer;
    size_t capacity;
    struct ZSTD_DCtx_s *zstandard;
} cubin_unpacker;

/* *data has cubin->bytes, and is valid until the next call. */
char *cubin_unpack(cubin_unpacker *unpacker, const stored_cubin *cubin, const char **data);
void cubin_unpacker_free(cubin_unpacker *unpacker);

#endif
