/* Runs the scenario that the argument names, and checks that the process is left as it was. */
#include "scenario.h"

#include <dirent.h>
#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

static char stale_message[256];

void spoil_last_error(void) {
    erg_bandwidth_plain(0, 0, 0, NULL);
    snprintf(stale_message, sizeof stale_message, "%s", erg_last_error());
}

bool succeeded(erg_status status, const char *call) {
    if (status == ERG_OK)
        return true;
    const char *message = erg_last_error();
    bool is_explained = *message && !strstr(message, stale_message);
    printf("%s %s: %.*s\n", is_explained ? "error" : "wrong no message from", call,
           (int)strcspn(message, "\n"), message);
    return false;
}

bool is_flagged(const erg_energy *energy) {
    const uint32_t flaws = ERG_WARNING_NO_SENSOR | ERG_WARNING_SENSOR_GAP | ERG_WARNING_MODELLED |
                           ERG_WARNING_LOST_SPANS;
    return isnan(energy->joules) || (energy->warnings & flaws);
}

void expect_joules(const char *what, const erg_energy *energy, double truth) {
    if (is_flagged(energy))
        printf("error %s: flagged %#x\n", what, energy->warnings);
    else if (fabs(energy->joules - truth) > fmax(energy->joules_error, 1e-9 * truth))
        printf("wrong %s: %g +- %g J with warnings %#x, not %g J\n", what, energy->joules,
               energy->joules_error, energy->warnings, truth);
}

static int count_entries(const char *path) {
    DIR *folder = opendir(path);
    if (!folder)
        abort();
    int count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

/* A thread that has been joined or detached lingers for a moment. */
static bool threads_end(int expected) {
    for (double deadline = erg_now() + 10; count_entries("/proc/self/task") > expected;) {
        if (erg_now() > deadline)
            return false;
        usleep(1000);
    }
    return true;
}

static void run(void (*scenario)(void)) {
    int descriptors = count_entries("/proc/self/fd");
    int threads = count_entries("/proc/self/task");
    bool has_started = OK(erg_init());
    if (has_started) {
        scenario();
        erg_shutdown();
    }
    EXPECT(threads_end(threads));
    EXPECT(count_entries("/proc/self/fd") == descriptors);
    EXPECT(waitpid(-1, NULL, WNOHANG | (int)__WALL) < 0 && errno == ECHILD);
}

int main(int count, char **arguments) {
#define ENTRY(name) {#name, name##_scenario},
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {SCENARIOS(ENTRY)};
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (size_t i = 0; count == 2 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(arguments[1], scenarios[i].name) == 0) {
            run(scenarios[i].run);
            return EXIT_SUCCESS;
        }
    }
    fputs("name a scenario of scenario.h\n", stderr);
    return EXIT_FAILURE;
}
