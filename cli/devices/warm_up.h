/* Power from an energy counter takes two readings some time apart. This starts that wait early, so
 * that it passes while the compute drivers start. */
#ifndef CLI_DEVICES_WARM_UP_H
#define CLI_DEVICES_WARM_UP_H

#include <gpuerg/device.h>

#include <pthread.h>

enum { LIMIT_WARMED = 16 };

typedef struct {
    erg_device *devices[LIMIT_WARMED];
    size_t count;
    pthread_t thread;
    bool has_thread;
} cli_warm_up;

void cli_warm_up_start(cli_warm_up *warm_up);
void cli_warm_up_finish(cli_warm_up *warm_up);

#endif
