/* The sources:
 *
 *   [meter]  Readings beside an external meter, by Yang, Adámek and Armour: "Part-time Power
 *            Measurements", and github.com/JimZeyuYang/GPU_Power_Benchmark.
 *   [nvml]   NVML's manual: the plain reading is a 1 s mean from Ampere on, except on the GA100.
 *   [ours]   Fitted to bursts on two H100s, which agreed within 0.3 ms. */
#include "sensor/boards.h"

#include "base/array.h"

#include <string.h>

/* The first that fits. Where the window is not known, it is the A100's quarter of the period; and
 * where the samples' lag is not, it is the H100's, with no fit of short work to them. */
static const ergi_nvidia_board nvidia_boards[] = {
    {30, 37, 0.015, 0, false, 0.055, 0},        /* K40m [meter] */
    {60, 72, 0.02, 0.005, false, 0.0132, 0},    /* V100: the period [meter]; Pascal assumed */
    {80, 80, 0.1, 0.025, false, 0.0132, 0},     /* A100 [meter] [nvml] */
    {86, 86, 0.1, 0.1, true, 0.0132, 0},        /* RTX 3090, RTX A5000 [meter] [nvml] */
    {89, 89, 0.1, 0.1, true, 0.0132, 0},        /* RTX 4090 [meter] [nvml] */
    {90, 90, 0.1, 0.025, true, 0.0132, 0.0032}, /* H100: the window [meter], samples [ours] */
    {81, 9999, 0.1, 0.025, true, 0.0132, 0},    /* unknown, but for the mean [nvml] */
    {0, 9999, 0.1, 0.025, false, 0.0132, 0},    /* unknown */
};

static const struct {
    erg_vendor vendor;
    const char *name_part;
    double watts;
} ceilings[] = {
    /* The largest take 175 W with Dynamic Boost (github.com/seerge/g-helper, issue 5772). */
    {ERG_VENDOR_NVIDIA, "Laptop GPU", 300},
    {ERG_VENDOR_NVIDIA, "Max-Q Design", 300},
    {ERG_VENDOR_NVIDIA, "GeForce MX", 300},
    /* Assumed: well above any of Intel's boards. */
    {ERG_VENDOR_INTEL, "", 1000},
};

const ergi_nvidia_board *ergi_nvidia_board_of(int capability) {
    const ergi_nvidia_board *board = nvidia_boards;
    while (board + 1 < nvidia_boards + ERGI_COUNT_OF(nvidia_boards) &&
           (capability < board->first_capability || capability > board->last_capability))
        board++;
    return board;
}

double ergi_board_ceiling_watts(erg_vendor vendor, const char *name) {
    for (size_t i = 0; i < ERGI_COUNT_OF(ceilings); i++)
        if (ceilings[i].vendor == vendor && strstr(name, ceilings[i].name_part))
            return ceilings[i].watts;
    return 0;
}
