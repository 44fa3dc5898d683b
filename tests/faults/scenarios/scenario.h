/* Uses of the public API that go on as far as they can after a failure. They print lines for
 * sweep.py to judge:
 *
 *     error CALL: MESSAGE   a call failed, as it may under a fault
 *     fact NAME=VALUE       has to be the same as without the fault, or unknown
 *     wrong WHAT            never acceptable */
#ifndef TESTS_FAULTS_SCENARIOS_SCENARIO_H
#define TESTS_FAULTS_SCENARIOS_SCENARIO_H

#include <gpuerg/gpuerg.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Whether the call succeeded. A failure has to leave a message of its own. */
#define OK(call) (spoil_last_error(), succeeded(call, #call))
void spoil_last_error(void);
bool succeeded(erg_status status, const char *call);

#define FACT(number) printf("fact %s=%.9g\n", #number, (double)(number))
#define TEXT_FACT(text) printf("fact %s=%s\n", #text, text)
#define EXPECT(condition) ((condition) ? (void)0 : (void)printf("wrong %s\n", #condition))

/* Whether the result is unknown, or says that a part of it is missing. */
bool is_flagged(const erg_energy *energy);
/* The result is flagged, or its error bar holds the truth. */
void expect_joules(const char *what, const erg_energy *energy, double truth);

/* A kernel of the framework's own language with its arguments set, on the default device. */
typedef struct {
    erg_device *device;
    erg_context *context;
    erg_queue *queue;
    erg_buffer *buffer;
    erg_kernel *kernel;
} workbench;

enum { WORDS = 64 };
extern const erg_range one_block;
extern const char ptx_source[];

/* Close it also when this fails. */
bool workbench_open(workbench *bench, erg_framework framework);
void workbench_close(workbench *bench);

/* clang-format off */
#define SCENARIOS(X) \
    X(devices) X(monitor) X(cuda) X(opencl) X(level_zero) X(spans) X(budgets) X(benchmark) \
    X(calibration) X(tuner) X(analysis) X(attribution) X(occupancy) X(server) X(sharing)
/* clang-format on */
#define DECLARE(name) void name##_scenario(void);
SCENARIOS(DECLARE)

#endif
