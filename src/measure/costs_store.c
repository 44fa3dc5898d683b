/* The costs that `gpuerg calibrate` learnt: a file of one line for each kind of board. */
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

#include <gpuerg_private.h>

#include <stdlib.h>
#include <string.h>

#define MAGIC "gpuerg-counters 1"

static erg_status locate(const char *board, char path[PATH_MAX]) {
    ERGI_REQUIRE(board);
    char name[ERG_NAME_SIZE + 16];
    ergi_text text = ergi_text_start(name, sizeof name);
    ergi_text_add(&text, "counters/");
    for (const char *c = board; *c; c++)
        ergi_text_add(&text, "%c", *c == '/' || *c == ' ' ? '-' : *c);
    ergi_text_add(&text, ".txt");
    return erg_cache_path(name, path);
}

static bool parse(char *text, erg_count_costs *costs) {
    if (strncmp(text, MAGIC " ", sizeof MAGIC) != 0)
        return false;
    text += sizeof MAGIC;
    for (int c = 0; c < ERG_COUNTERS; c++)
        costs->joules[c] = strtod(text, &text);
    costs->deviation = strtod(text, &text);
    return strcmp(text, "\n") == 0 && erg_costs_are_sound(costs);
}

erg_status erg_costs_load(const char *board, erg_count_costs *costs) {
    char path[PATH_MAX], *text;
    size_t bytes;
    locale_t callers;
    ERGI_REQUIRE(costs);
    ERGI_TRY(locate(board, path));
    ERGI_TRY(ergi_file_read(path, &text, &bytes));
    erg_status status = ergi_enter_c_locale(&callers);
    if (status == ERG_OK) {
        if (!parse(text, costs))
            status = ERGI_FAIL(ERG_ERROR_IO, "%s is damaged; `gpuerg calibrate` replaces it", path);
        ergi_leave_c_locale(callers);
    }
    free(text);
    return status;
}

erg_status erg_costs_store(const char *board, const erg_count_costs *costs) {
    char path[PATH_MAX], line[256];
    locale_t callers;
    ERGI_REQUIRE(costs);
    ERGI_TRY(locate(board, path));
    ERGI_TRY(ergi_enter_c_locale(&callers));
    ergi_text text = ergi_text_start(line, sizeof line);
    ergi_text_add(&text, MAGIC);
    for (int c = 0; c < ERG_COUNTERS; c++)
        ergi_text_add(&text, " %.17g", costs->joules[c]);
    ergi_text_add(&text, " %.17g\n", costs->deviation);
    ergi_leave_c_locale(callers);
    return erg_cache_replace(path, line, strlen(line));
}
