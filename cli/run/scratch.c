#include "run/scratch.h"

#include "common/text.h"
#include "core/message.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A signal's handler needs them. */
static char *own_folder;
static char *own_record;

void cli_scratch_remove(void) {
    if (own_record) {
        unlink(own_record);
        rmdir(own_folder);
    }
}

static void end_by_signal(int number) {
    cli_scratch_remove();
    raise(number);
}

/* While the program runs these are blocked, and forwarded to it. */
void cli_scratch_remove_at_signals(void) {
    const int numbers[] = {SIGHUP, SIGINT, SIGTERM};
    struct sigaction old, action = {.sa_handler = end_by_signal, .sa_flags = SA_RESETHAND};
    for (size_t i = 0; own_record && i < COUNT_OF(numbers); i++)
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(numbers[i], &action, NULL);
}

int cli_scratch_create(const char **record) {
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : "/tmp";
    free(own_folder);
    free(own_record);
    own_record = NULL;
    own_folder = text_format("%s/gpuerg-XXXXXX", parent);
    if (!mkdtemp(own_folder))
        return cli_fail("cannot keep the recording in %s: %s; set TMPDIR, or give --record FILE",
                        parent, strerror(errno));
    *record = own_record = text_format("%s/profile.db", own_folder);
    return CLI_EXIT_OK;
}
