#include "render/benchmark_text.h"

#include "render/energy.h"
#include "render/terminal.h"

#include <inttypes.h>
#include <math.h>

static void print_rate(FILE *stream, const erg_energy *energy, const char *heading,
                       double per_joule, double per_second, const char *unit) {
    if (!isnan(per_joule))
        fprintf(stream, "  %-20s%s/J%s, at %s/s\n", heading, spell_quantity(per_joule, unit).text,
                modelled_mark(energy), spell_quantity(per_second, unit).text);
}

void render_benchmark_text(FILE *stream, const energy_result *result) {
    const benchmark_facts *facts = &result->benchmark;
    const erg_energy *energy = &result_total(result)->energy;
    if (facts->device) {
        terminal_print(stream, STYLE_BOLD, "%s", *facts->label ? facts->label : facts->kernel);
        terminal_print(stream, STYLE_PLAIN, " on %s (%s), grid %s, block %s\n", facts->device->name,
                       facts->framework, spell_sizes(facts->grid, ","),
                       spell_sizes(facts->block, ","));
    }
    fputs("  Energy per launch:  ", stream);
    terminal_print(stream, STYLE_GREEN, "%s", spell_energy(energy).text);
    if (!isnan(energy->dynamic_joules))
        fprintf(stream, ", %s above idle", spell_quantity(energy->dynamic_joules, "J").text);
    if (*spell_per_unit(result_total(result)))
        fprintf(stream, "\n  Energy per unit:    %s", spell_per_unit(result_total(result)));
    fputs("\n  Time per launch:    ", stream);
    terminal_print(stream, STYLE_GREEN, "%s ± %s", spell_quantity(energy->seconds, "s").text,
                   spell_quantity(facts->seconds_error, "s").text);
    fprintf(stream, "\n  Range (min … max):  %s … %s, %" PRId64 " launches in %s\n",
            spell_quantity(facts->min_seconds, "s").text,
            spell_quantity(facts->max_seconds, "s").text, facts->launches,
            spell_quantity(facts->measuring_seconds, "s").text);
    fprintf(stream, "  Power:              %s\n", spell_power(energy).text);
    print_rate(stream, energy, "Arithmetic:", facts->flops_per_joule, facts->flops_per_second,
               "FLOP");
    print_rate(stream, energy, "Memory:", facts->bytes_per_joule, facts->bytes_per_second, "B");
    fputs("  Method:             ", stream);
    render_method_of(stream, result_total(result), facts->device ? facts->device->sensor : "");
}
