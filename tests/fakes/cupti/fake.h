/* A fake libcupti.so.13, which reports what the fake libcuda.so.1 does. Its clock is the wall
 * clock until it is given another, and a plain flush holds back a buffer with unfinished work.
 *
 * Its keys in FAKE_GPUS, on the first GPU:
 *
 *     cupti_version=130001
 *     cupti_error=0   what cuptiSubscribe() returns: 39 if another profiler is there
 *     cupti_keeps_clock=0  1 refuses another clock
 *     cupti_faults    every buffer comes after a null one and has 3 dropped records, and every
 *                     kernel is repeated with zero times, with reversed times, and unchanged
 *     counters        PM sampling gives samples. A kernel with "tensor" or "arithmetic" in its name
 *                     spends its power on that, and any other on counter 1 + its grid % 6
 *     counters_cost=1       multiplies the joules of each count
 *     counters_watts=20     that the board draws more while they are set up
 *     counters_buffer=inf   the samples after which the hardware's buffer overflows
 *     counters_empty=0      so many windows give no samples at first
 *     counters_faults       a tenth of the samples have senseless counts or times
 *     counters_fail=FUNCTION  counters_error=999   that function returns that error
 *     counters_hang=FUNCTION                       or never returns
 *     counters_slow=FUNCTION                       or takes a second
 *
 * The build in cupti-old lacks a function of PM sampling, as those before CUDA 12.6 do. */
#ifndef TESTS_FAKES_CUPTI_FAKE_H
#define TESTS_FAKES_CUPTI_FAKE_H

#include "fakes/board/board.h"
#include "fakes/cuda/observer.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator cannot take them. */
#define CUPTI_PROTOTYPE(need, result, name, parameters) result name parameters;
ERGI_CUPTI_SYMBOLS(CUPTI_PROTOTYPE)

void fake_cupti_add_work(const fake_work *work, uint32_t correlation);
void fake_cupti_count_work(const fake_work *work);
uint64_t fake_cupti_timestamp(double seconds);
void fake_cupti_deliver_full_buffers(void);

#endif
