#include <gpuerg/core.h>

const char *erg_version(void) {
    return GPUERG_VERSION;
}
