#include "calibrate/costs.h"

#include "analysis/costs.h"
#include "common/text.h"
#include "core/message.h"
#include "run/scratch.h"

#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

bool cli_costs_are_learnable(const erg_device_identity *identity) {
    const long oldest = 80;
    const char *architecture = identity->architecture;
    return strncmp(architecture, "sm_", 3) == 0 && strtol(architecture + 3, NULL, 10) >= oldest &&
           *identity->sensor && !identity->shares_sensor &&
           !erg_costs_built_in(identity->name, architecture, &(erg_count_costs){0});
}

static char *record_loads(const char *device, const char *record) {
    char *self = realpath("/proc/self/exe", NULL);
    /* clang-format off */
    const char *const words[] = {
        self, "profile", "--counters", "on", "--no-names", "--device", device, "--record", record,
        "--json", "-o", "/dev/null", "--",
        self, "calibrate", ("--" CLI_LOADS_OPTION), "--device", device, NULL};
    /* clang-format on */
    pid_t child = 0;
    int status = 0;
    int error = self ? posix_spawn(&child, self, NULL, NULL, (char *const *)words, environ) : errno;
    while (!error && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    free(self);
    if (error)
        return text_format("cannot start the loads: %s", strerror(error));
    return status ? text_format("the loads did not run to their end") : NULL;
}

char *cli_costs_learn(const erg_device_identity *identity, erg_count_costs *costs) {
    const char *record;
    if (cli_scratch_create(&record) != CLI_EXIT_OK)
        return text_format("there is no place for a temporary recording");
    char *failure = record_loads(identity->unique_id, record);
    if (!failure)
        failure = costs_fit_to_recording(record, costs);
    cli_scratch_remove();
    if (!failure && erg_costs_store(identity->name, costs) != ERG_OK)
        failure = text_format("%s", erg_last_error());
    return failure;
}
