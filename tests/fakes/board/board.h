/* The simulated GPUs that every fake driver shows. Link the CMake target fake_board.
 *
 * FAKE_GPUS lists them, as "name=H100,idle=120;name=V100,period=0.02". Unset, it means one GPU with
 * every default; empty, none. A key without "=" is 1. A GPU's index is its place in the list.
 *
 *     name        NVIDIA H100 80GB HBM3
 *     uuid        GPU-fa4e000I-1111-2222-3333-444444444400, where I is the index
 *     pci         0000:1I:00.0
 *     idle        120 watts
 *     limit       700 watts; reported only, without the next key
 *     limiter     the seconds for which kernels may draw 11% more, before they are slowed to it
 *     limiter_swing  0: the part of the limit by which the power then swings; 0.2 on some H100s
 *     limiter_reset  0.1 seconds: the pause after which it starts anew
 *     memory      85520809984 bytes
 *     capability  9.0
 *     lag         0.0125 seconds: the time constant of the energy counter
 *     sample_lag  0.0132 seconds: that of the power samples
 *     mig         0 slices; a slice's UUID is the GPU's, with 1 + its index in the last byte
 *
 * A fake may look up keys of its own, and lists them in its own header.
 *
 * FAKE_GPU_LOAD names a text file of lines "GPU_INDEX START END WATTS_ABOVE_IDLE", with times on
 * CLOCK_MONOTONIC. Any process appends whole lines with O_APPEND, in any order, best before START.
 * Loads that overlap add up. An END of "inf" raises the idle power, and does not count as busy.
 *
 * A change to either variable, or a load file that is replaced or cut, takes effect at once.
 * Everything here is thread-safe, survives fork() and ignores the locale. */
#ifndef TESTS_FAKES_BOARD_BOARD_H
#define TESTS_FAKES_BOARD_BOARD_H

#include "fakes/board/power.h"

#include <stdbool.h>
#include <stdint.h>

enum { FAKE_BOARD_MAX_GPUS = 16, FAKE_BOARD_WHOLE = -1 };

typedef struct {
    unsigned domain, bus, device, function;
} fake_pci;

int fake_board_count(void);

/* A key's value, its default above, or else `fallback`. The text stays valid. */
const char *fake_board_text(int gpu, const char *key, const char *fallback);
double fake_board_number(int gpu, const char *key, double fallback);
bool fake_board_flag(int gpu, const char *key);
double fake_board_parse(const char *number);

/* Of a MIG slice, or of the GPU for FAKE_BOARD_WHOLE. */
void fake_board_uuid(int gpu, int slice, uint8_t uuid[16]);
fake_pci fake_board_pci(int gpu);

double fake_board_now(void);

/* Does nothing without FAKE_GPU_LOAD. */
void fake_board_add_load(int gpu, double start, double end, double watts_above_idle);

/* Slows work that begins at `start` as the key `limiter` demands. */
void fake_board_limit(int gpu, double start, double *seconds, double *watts_above_idle);

/* Totals count from time 0, and include idle power. */
fake_board_state fake_board_at(int gpu, double time);

#endif
