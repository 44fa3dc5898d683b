/* The least that any tracer of kernels costs: an injection library that has CUPTI time them, and
 * throws the records away. The program must have loaded CUPTI, as PyTorch does. */
#include "vendor/cupti.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int InitializeInjection(void);
int stop_tracing(void);

enum { BUFFER_BYTES = 8 << 20 };

static ergi_cupti_api cupti;

static void lend(uint8_t **buffer, size_t *bytes, size_t *most_records) {
    *buffer = malloc(BUFFER_BYTES);
    *bytes = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void discard(ergi_cu_context context, uint32_t stream, uint8_t *buffer, size_t bytes,
                    size_t valid_bytes) {
    (void)context, (void)stream, (void)bytes, (void)valid_bytes;
    free(buffer);
}

/* Ends the program if it fails, since an untraced run would pass for a cheap one. */
int InitializeInjection(void) {
    void *library = dlopen("libcupti.so.13", RTLD_NOW | RTLD_NOLOAD);
    library = library ? library : dlopen("libcupti.so.12", RTLD_NOW | RTLD_NOLOAD);
    if (library) {
        *(void **)&cupti.cuptiActivityRegisterCallbacks =
            dlsym(library, "cuptiActivityRegisterCallbacks");
        *(void **)&cupti.cuptiActivityEnable = dlsym(library, "cuptiActivityEnable");
        *(void **)&cupti.cuptiActivityDisable = dlsym(library, "cuptiActivityDisable");
    }
    if (!library || cupti.cuptiActivityRegisterCallbacks(lend, discard) ||
        cupti.cuptiActivityEnable(ERGI_CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)) {
        fprintf(stderr, "bare_cupti: CUPTI is not loaded, or refuses to trace\n");
        abort();
    }
    return 1;
}

/* For the program to call. Returns CUPTI's result. */
int stop_tracing(void) {
    return (int)cupti.cuptiActivityDisable(ERGI_CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}
