#include "advise/hook.h"

#include "common/arena.h"
#include "common/embed.h"
#include "core/message.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

EMBED(hook_source, EMBEDDED_FILE(HOOK_FILE));

static void set_variable(const char *name, const char *value) {
    if (setenv(name, value, true) != 0)
        out_of_memory();
}

int hook_install(const char *folder) {
    const char *path = intern_own(text_format("%s/sitecustomize.py", folder));
    FILE *file = fopen(path, "wxe");
    bool is_written = file && fputs(hook_source, file) >= 0;
    if (!file || fclose(file) != 0 || !is_written)
        return cli_fail("cannot write %s: %s", path, strerror(errno));
    const char *others = getenv("PYTHONPATH");
    set_variable("PYTHONPATH",
                 others && *others ? intern_own(text_format("%s:%s", folder, others)) : folder);
    return CLI_EXIT_OK;
}

void hook_ask_for(const char *changes) {
    set_variable("GPUERG_TRY", changes);
}

static void add_line(hook_report *self, char *text) {
    hook_line line = {.change = intern(strsep(&text, " "))};
    line.text = intern_own(text_valid_utf8(text ? text : ""));
    for (size_t i = 0; i < self->line_count; i++)
        if (self->lines[i].text == line.text)
            return;
    if (self->line_count < HOOK_MOST_LINES)
        self->lines[self->line_count++] = line;
}

static double pace_of(const double *times, size_t count, double seconds) {
    size_t first = 0;
    while (first < count && times[first] < times[count - 1] - seconds)
        first++;
    return first + 2 < count ? (times[count - 1] - times[first]) / (double)(count - 1 - first)
                             : NAN;
}

hook_report hook_take_report(const char *folder, double seconds) {
    hook_report self = {0};
    const char *path = intern_own(text_format("%s/report", folder));
    FILE *file = fopen(path, "re");
    double *times = NULL;
    size_t time_count = 0;
    for (char line[512]; file && fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        char *rest = line;
        const char *kind = strsep(&rest, " ");
        self.has_torch = true;
        if (rest && strcmp(kind, "line") == 0) {
            add_line(&self, rest);
        } else if (rest && strcmp(kind, "loss") == 0 && self.loss_count < HOOK_MOST_LOSSES) {
            self.losses[self.loss_count++] = strtod(rest, NULL);
        } else if (rest && strcmp(kind, "backward") == 0) {
            times = xgrow(times, time_count, sizeof *times);
            times[time_count++] = strtod(rest, NULL);
        }
    }
    self.pass_seconds = pace_of(times, time_count, seconds);
    free(times);
    if (file)
        fclose(file);
    unlink(path);
    return self;
}
