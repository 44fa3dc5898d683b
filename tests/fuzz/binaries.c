/* Fat binaries, and the objects, archives and programs that hold them. */
#include "fuzz/fuzz.h"
#include "fuzz/images.h"

#include "store/binary.h"

#include <stdlib.h>

/* The command takes more, but that would only slow the search. */
enum { MOST_UNPACKED_BYTES = 1 << 20 };

void fuzz_binaries(char *data, size_t size) {
    if (!binary_is_known(data, size))
        return;
    char *copy = fuzz_exact_copy(data, size);
    cubin_list list = {0};
    cubin_unpacker unpacker = {0};
    free(binary_list_cubins(copy, size, &list));
    for (size_t i = 0; i < list.count; i++) {
        const stored_cubin *cubin = &list.cubins[i];
        size_t stored = cubin->compression == CUBIN_PLAIN ? cubin->bytes : cubin->stored_bytes;
        EXPECT(cubin->data >= copy && stored <= size - (size_t)(cubin->data - copy));
        if (cubin->bytes > MOST_UNPACKED_BYTES)
            continue;
        const char *unpacked;
        char *failure = cubin_unpack(&unpacker, cubin, &unpacked);
        if (!failure)
            fuzz_check_listing(unpacked, cubin->bytes);
        free(failure);
    }
    cubin_unpacker_free(&unpacker);
    free(list.cubins);
    free(copy);
}
