/* What begin, end and release of a host region cost the caller. Prints "region SECONDS" for each
 * round. */
#include "check.h"

#include <unistd.h>

enum { ROUNDS = 200, BATCH = 1000, PAUSE_MICROSECONDS = 3000 };

int main(void) {
    erg_device *device = NULL;
    check(erg_device_default(&device));
    for (int round = 0; round < ROUNDS; round++) {
        double start = erg_now();
        for (int i = 0; i < BATCH; i++) {
            erg_span *span = NULL;
            check(erg_region_begin(device, "empty", &span));
            check(erg_region_end(span));
            erg_span_release(span);
        }
        printf("region %.6g\n", (erg_now() - start) / BATCH);
        usleep(PAUSE_MICROSECONDS); /* spreads the rounds over several of the sampler's cycles */
    }
    erg_device_release(device);
    return 0;
}
