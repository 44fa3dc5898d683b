/* A fake libnvidia-ml.so.1 for the boards of fakes/board/board.h. By default it behaves as an H100
 * was measured to. The build in nvml-minimal has the required symbols only.
 *
 * Its keys in FAKE_GPUS, with their defaults. A TIME is in seconds after this process first
 * initialised the library, or "@" and a time on CLOCK_MONOTONIC.
 *
 *     period=0.100003  phase=0.037  the counter and the power fields step at phase + N * period
 *     sample_period=0.02  sample_jitter=0  samples_kept=119  sample_delay=0.0032
 *     instant_window=0.025     the part of each period that the instant power sees
 *     noise=0                  watts, uniform within +-, on each tick and sample
 *     glitch_every=0           every Nth step is 4% of a period's energy too large, the next less
 *     scale=1  counter_scale=1 multiply every reading, and the counter alone
 *     c2c  module_watts=0      a link to a Grace, and what the counter and the module scope add
 *     drain=0                  seconds of energy that each read of the counter takes from it; the
 *                              count is this process's own
 *     other_reads=0            by other programs, each second
 *     false_watts=0  false_every=1   what the power readings say instead, on every Nth tick
 *     counter_cost=0.0028  samples_cost=0.0003  cost=0   seconds per call; `cost` is for every call
 *     no_counter  no_samples   not supported; with both, only the power readings are left
 *     empty_samples            supported, but never taken
 *     no_instant  no_power     the instant field, and every power reading, are not supported
 *     no_sensor                all of these
 *     frozen  frozen_from=TIME the counter stands still
 *     restart_at=TIME          the counter starts again from 0
 *     suspended_watts=0        what the counter adds while the machine is suspended
 *     fail_from=TIME  fail_until=TIME  fail_code=999   calls on the GPU fail; no end means for good
 *     block_from=TIME  block_until=TIME                they do not return; likewise
 *     handle_error=0  no_uuid  no_pci                  faults of discovery
 *     throttle=0               the set of reasons; 4 is the power cap
 *     pids=                    the GPU's processes, as "12+34+self", or "@" and a file of that
 *     holders=FILE             lines "START END PID": who has work, on CLOCK_MONOTONIC. Every 0.2 s
 * a poll names one of them. Without it, polls are not supported. temperature=35  sm_mhz=1980
 * memory_mhz=2619  memory_used=0
 *
 * On the first GPU, for the whole library: mismatch, stub, init_cost=0, open_cost=0 (for each
 * handle), driver=580.178.04. */
#ifndef TESTS_FAKES_NVML_FAKE_H
#define TESTS_FAKES_NVML_FAKE_H

#include "fakes/board/board.h"
#include "vendor/nvml.h"

/* Holds each definition to the library's own declaration. */
#define FAKE_NVML_DECLARE(need, result, name, parameters) result name parameters;
ERGI_NVML_SYMBOLS(FAKE_NVML_DECLARE)

struct ergi_nvml_device_handle {
    int gpu;
    int slice;
};

enum { FAKE_NVML_MAX_SLICES = 7 };

#pragma GCC visibility push(hidden)

ergi_nvml_device fake_nvml_handle(int gpu, int slice);

/* On CLOCK_MONOTONIC; infinite without that key. */
double fake_nvml_time(int gpu, const char *key);

/* The wall clock minus CLOCK_MONOTONIC. */
double fake_nvml_wall_ahead(void);

void fake_nvml_sleep(double seconds);
ergi_nvml_result fake_nvml_copy(char *text, unsigned capacity, const char *source);

/* Plays the faults that every call on a GPU is subject to. */
ergi_nvml_result fake_nvml_enter(ergi_nvml_device device);

#pragma GCC visibility pop

#define FAKE_NVML_ENTER(device)                                                                    \
    do {                                                                                           \
        ergi_nvml_result entered_ = fake_nvml_enter(device);                                       \
        if (entered_ != ERGI_NVML_SUCCESS)                                                         \
            return entered_;                                                                       \
    } while (0)

#endif
