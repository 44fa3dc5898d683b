/* A GPU and a kernel whose numbers have been checked, and the calculator that works on them. */
#ifndef ERGI_MODEL_OCCUPANCY_PROBLEM_H
#define ERGI_MODEL_OCCUPANCY_PROBLEM_H

#include <gpuerg/occupancy.h>

/* The defaults are filled in: a rule that was left out holds a number that never limits. */
typedef struct {
    erg_gpu_spec spec;
    erg_kernel_demand demand;
} ergi_occupancy_problem;

/* Checks everything but demand->threads_per_block. */
erg_status ergi_occupancy_read(const erg_gpu_spec *spec, const erg_kernel_demand *demand,
                               ergi_occupancy_problem *problem);

/* Checks that too. */
erg_status ergi_occupancy_read_launch(const erg_gpu_spec *spec, const erg_kernel_demand *demand,
                                      ergi_occupancy_problem *problem);

void ergi_occupancy_solve(const ergi_occupancy_problem *problem, erg_occupancy *occupancy);
erg_best_block ergi_occupancy_best_block(const ergi_occupancy_problem *problem);

/* The blocks that one limiter would allow by itself; INT_MAX for any number. */
int ergi_occupancy_limit(const ergi_occupancy_problem *problem, erg_limiter limiter);

/* What a block and a thread ask for in all, before the hardware rounds it up. */
int64_t ergi_occupancy_shared_bytes(const erg_kernel_demand *demand);
int64_t ergi_occupancy_registers(const erg_kernel_demand *demand);

#endif
