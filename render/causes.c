#include "render/causes.h"

#include <math.h>

enum { BAR_LETTERS = 12 };

static const struct {
    char letter;
    const char *name;
} spellings[CAUSE_COUNT] = {
    [CAUSE_IDLE] = {'.', "idle"},
    [CAUSE_TENSOR] = {'T', "tensor cores"},
    [CAUSE_ARITHMETIC] = {'A', "arithmetic"},
    [CAUSE_ON_CHIP_MEMORY] = {'M', "on-chip memory"},
    [CAUSE_DRAM] = {'D', "DRAM"},
    [CAUSE_UNKNOWN] = {'?', "unknown"},
};

static bool has_parts(const energy_row *row) {
    return row->causes && row->energy.joules > 0;
}

void render_causes_bar(FILE *stream, const energy_row *row) {
    double part = 0;
    for (int cause = 0, letters = 0; has_parts(row) && cause < CAUSE_COUNT; cause++) {
        part += row->causes->joules[cause] / row->energy.joules;
        for (; letters < BAR_LETTERS && letters + 0.5 < part * BAR_LETTERS; letters++)
            fputc(spellings[cause].letter, stream);
    }
}

void render_causes(FILE *stream, const energy_row *row) {
    if (!has_parts(row))
        return;
    fputs("  Causes:      modelled", stream);
    const char *before = ": ";
    for (int cause = 0; cause < CAUSE_COUNT; cause++) {
        double percent = round(100 * row->causes->joules[cause] / row->energy.joules);
        if (percent > 0) {
            fprintf(stream, "%s%.0f%% %s (%c)", before, percent, spellings[cause].name,
                    spellings[cause].letter);
            before = ", ";
        }
    }
    fputc('\n', stream);
}
