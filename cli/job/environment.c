#include "job/environment.h"

#include "common/arena.h"
#include "common/text.h"
#include "core/parse.h"

#include <stdlib.h>
#include <string.h>

/* The names of a launcher's variables. */
typedef struct {
    const char *name;
    const char *sign; /* set by this launcher alone */
    const char *rank;
    const char *rank_count;
    const char *job; /* outside a scheduler */
    const char *step;
} launcher;

/* From the innermost: torchrun and mpirun run inside Slurm's steps, and inherit their variables.
 * Flux and PALS set PMI's too. A batch script has SLURM_PROCID, but is no rank. */
static const launcher launchers[] = {
    {"torchrun", "TORCHELASTIC_RUN_ID", "RANK", "WORLD_SIZE", "TORCHELASTIC_RUN_ID",
     "SLURM_STEP_ID"},
    {"openmpi", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
     "PMIX_NAMESPACE", "PMIX_NAMESPACE"},
    {"flux", "FLUX_JOB_ID", "FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_JOB_ID", "FLUX_JOB_ID"},
    {"pals", "PALS_APID", "PALS_RANKID", "PMI_SIZE", "PALS_APID", "PALS_APID"},
    {"pmi", "PMI_RANK", "PMI_RANK", "PMI_SIZE", "PMI_JOBID", "SLURM_STEP_ID"},
    {"slurm", "SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_JOB_ID",
     "SLURM_STEP_ID"},
};

static const char *text_of(const char *variable) {
    const char *value = getenv(variable);
    return value ? value : "";
}

static int64_t count_of(const char *variable) {
    int value;
    return cli_parse_int(text_of(variable), &value) ? -1 : value;
}

static bool is_present(const launcher *candidate) {
    int64_t rank = count_of(candidate->rank), count = count_of(candidate->rank_count);
    /* PALS need not tell the count. On a Cray, srun sets its variables as well. */
    bool is_pals = strcmp(candidate->name, "pals") == 0;
    if (is_pals && *text_of("SLURM_STEP_NUM_TASKS") && rank == count_of("SLURM_PROCID"))
        return false;
    return *text_of(candidate->sign) && rank >= 0 && (rank < count || (count < 0 && is_pals));
}

static const launcher *find_launcher(void) {
    for (size_t i = 0; i < COUNT_OF(launchers); i++)
        if (is_present(&launchers[i]))
            return &launchers[i];
    return NULL;
}

static const char *find_job(const launcher *found) {
    static const char *const variables[] = {"GPUERG_JOB", "SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID",
                                            "FLUX_JOB_ID"};
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (*text_of(variables[i]))
            return text_of(variables[i]);
    const char *job = found ? text_of(found->job) : "";
    return strcmp(job, "none") == 0 ? "" : job; /* torchrun's default */
}

/* A restart keeps the job's id and counts its steps from 0 again. */
static void set_step(run_metadata *place, const launcher *found) {
    const char *step = *text_of(found->step) ? text_of(found->step) : "0";
    const char *requeues = text_of("SLURM_RESTART_COUNT");
    const char *restarts = text_of("TORCHELASTIC_RESTART_COUNT");
    bool was_requeued = count_of("SLURM_RESTART_COUNT") > 0;
    bool was_restarted = count_of("TORCHELASTIC_RESTART_COUNT") > 0;
    char *name =
        text_format("%s%s%s%s%s", step, was_requeued ? "q" : "", was_requeued ? requeues : "",
                    was_restarted ? "r" : "", was_restarted ? restarts : "");
    place->step = intern(name);
    free(name);
}

static void read_first_line(const char *path, char *line, int capacity) {
    FILE *file = fopen(path, "re");
    if (!file || !fgets(line, capacity, file))
        line[0] = '\0';
    line[strcspn(line, "\n")] = '\0';
    if (file)
        fclose(file);
}

/* Containers on one machine have names of their own, and may have a shifted clock. */
static void set_machine(run_metadata *place) {
    static const char clock_name[] = "monotonic";
    char line[128];
    read_first_line("/proc/sys/kernel/random/boot_id", line, sizeof line);
    place->boot_id = intern(line);
    read_first_line("/proc/self/timens_offsets", line, sizeof line);
    if (strncmp(line, clock_name, strlen(clock_name)) != 0)
        return;
    char *rest;
    double seconds = (double)strtoll(line + strlen(clock_name), &rest, 10);
    place->clock_offset_seconds = seconds + 1e-9 * (double)strtoll(rest, NULL, 10);
}

void cli_read_place(run_metadata *place) {
    const launcher *found = find_launcher();
    place->job = intern(find_job(found));
    set_machine(place);
    if (found) {
        place->launcher = intern(found->name);
        place->rank = count_of(found->rank);
        place->rank_count = count_of(found->rank_count);
        set_step(place, found);
    }
}
