#include "analysis/remembered.h"

#include "common/arena.h"
#include "common/file.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A file that has grown past this starts anew. */
enum { MOST_MEBIBYTES = 4 };

/* Loops that explain their own run no better were disturbed, as by another process. */
#define WORST_CLOSURE_GAP 0.1

const char *remembered_folder(void) {
    char path[PATH_MAX];
    return erg_cache_path("replays", path) == ERG_OK ? intern(path) : NULL;
}

/* NULL for a device that has none. */
static const char *path_of(const device_summary *device) {
    const char *folder = remembered_folder(), *id = device->identity.unique_id;
    return folder && *id && !strchr(id, '/') ? intern_own(text_format("%s/%s", folder, id)) : NULL;
}

static const char *heading_of(const device_summary *device) {
    return intern_own(text_format("# gpuerg replays 1, driver %s, limit %.0f W\n",
                                  device->identity.driver_version,
                                  device->model.power_limit_watts));
}

void remembered_drop_stale(const run_summary *summary) {
    for (size_t i = 0; i < summary->device_count; i++) {
        const char *path = path_of(&summary->devices[i]);
        const char *heading = heading_of(&summary->devices[i]);
        char *text = NULL;
        size_t bytes;
        char *failure = path ? file_read(path, MOST_MEBIBYTES, &text, &bytes) : NULL;
        if (path && (failure || strncmp(text, heading, strlen(heading)) != 0))
            unlink(path);
        free(failure);
        free(text);
    }
}

static double mean_seconds_of(const kernel_profile *profile, int64_t kernel) {
    double seconds = 0, calls = 0;
    for (size_t i = 0; i < profile->account_count; i++) {
        const work_account *account = profile->accounts[i];
        seconds += account->kernel == kernel ? account->seconds : 0;
        calls += account->kernel == kernel ? (double)account->calls : 0;
    }
    return seconds / calls;
}

static bool print_loop(FILE *stream, const kernel_profile *profile, const recorded_replay *loop) {
    const profiled_device *device = &profile->devices[loop->device];
    const recorded_kernel *kernel = &profile->kernels[loop->kernel];
    const char *name = recording_label(profile->reader, kernel->label);
    double watts = NAN, seconds = mean_seconds_of(profile, loop->kernel);
    erg_attribution_replay_power(device->attribution, (size_t)loop->kernel, &watts);
    watts -= device->work.idle_watts;
    if (!(watts >= 0 && seconds > 0) || strchr(name, '\n'))
        return false;
    const int64_t sizes[] = {kernel->grid[0],
                             kernel->grid[1],
                             kernel->grid[2],
                             kernel->block[0],
                             kernel->block[1],
                             kernel->block[2],
                             kernel->dynamic_shared_bytes,
                             kernel->registers};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        fprintf(stream, "%" PRId64 " ", sizes[i]);
    fprintf(stream, "%.0f %.0f %.0f %s\n", 1e9 * seconds, 1e9 * loop->looped_seconds, 1e3 * watts,
            name);
    return true;
}

static bool remember_device(const kernel_profile *profile, size_t index, const char *path) {
    const char *heading = heading_of(&profile->summary->devices[index]);
    char *known = NULL;
    size_t bytes;
    char *failure = file_read(path, MOST_MEBIBYTES, &known, &bytes);
    text_buffer text;
    text_buffer_open(&text);
    fputs(failure || strncmp(known, heading, strlen(heading)) != 0 ? heading : known, text.stream);
    bool has_news = false;
    recording_cursor loops = recording_replays(profile->reader, profile->summary->device_count);
    for (recorded_replay loop; next_replay(&loops, &loop);)
        if (loop.device == index && !*loop.failure && loop.kernel >= 0)
            has_news |= print_loop(text.stream, profile, &loop);
    text_buffer_close(&text);
    bool is_kept = !has_news || erg_cache_replace(path, text.text, strlen(text.text)) == ERG_OK;
    free(text.text);
    free(failure);
    free(known);
    return is_kept;
}

bool remember_loops(const kernel_profile *profile) {
    bool are_kept = true;
    for (size_t i = 0; i < profile->summary->device_count; i++) {
        const profiled_device *device = &profile->devices[i];
        const char *path = path_of(&profile->summary->devices[i]);
        const erg_energy *total = &profile->summary->devices[i].energy;
        bool was_alone =
            !(total->board_joules > 0) && !(total->warnings & ERG_WARNING_OTHER_PROCESS);
        if (path && device->attribution && was_alone &&
            fabs(device->result.closure - 1) <= WORST_CLOSURE_GAP)
            are_kept &= remember_device(profile, i, path);
    }
    return are_kept;
}
