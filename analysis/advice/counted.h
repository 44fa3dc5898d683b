/* What hardware counters say of a kernel, in the terms of the rules. */
#ifndef ANALYSIS_ADVICE_COUNTED_H
#define ANALYSIS_ADVICE_COUNTED_H

#include <gpuerg_private.h>

/* Each is NaN where it is not known. */
typedef struct {
    double tensor_use, dram_bytes_per_second;
    /* Modelled, as parts of the power above idle: */
    double arithmetic_share;
    double memory_share;   /* on the chip and in DRAM */
    double streamed_share; /* what its DRAM traffic takes of that, through the caches too */
} counted_kernel;

/* `activity` may be NULL. */
counted_kernel counted_kernel_of(const erg_activity *activity, double launch_seconds);

#endif
