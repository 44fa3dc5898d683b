#include "render/findings.h"

#include "analysis/names.h"
#include "common/arena.h"
#include "common/json.h"
#include "render/energy.h"
#include "render/record.h"
#include "render/terminal.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

enum { SHOWN_NAME_BYTES = 100 };

static void print_part(FILE *stream, const char *heading, const char *text) {
    if (*text)
        fprintf(stream, "     %-8s %s\n", heading,
                intern_own(text_harmless(intern_own(name_fit(text, SHOWN_NAME_BYTES)))));
}

static void print_counts(FILE *stream, const finding *self) {
    if (isnan(self->tensor_use))
        return;
    fprintf(stream, "     Counted: DRAM at %s, tensor cores at %s",
            spell_quantity(self->dram_bytes_per_second, "B/s").text,
            spell_percent(self->tensor_use, 0).text);
    if (!isnan(self->memory_share))
        fprintf(stream, "; moving data takes %s of the energy above idle (modelled)",
                spell_percent(self->memory_share, 0).text);
    fputc('\n', stream);
}

static void print_finding(FILE *stream, size_t number, const finding *self, bool is_partly_traced) {
    const char *of_work =
        isnan(self->work_saving_share)
            ? ""
            : intern_own(text_format(", %s without its start-up%s",
                                     spell_percent(self->work_saving_share, 0).text,
                                     is_partly_traced ? " and untraced time" : ""));
    terminal_print(stream, STYLE_BOLD, "\n%3zu. %s: saves about %s (%s of the run%s)", number,
                   intern_own(text_harmless(self->code)),
                   spell_quantity(self->saving_joules, "J").text,
                   spell_percent(self->saving_share, self->saving_share < 0.01).text, of_work);
    fprintf(stream, ", expected between %s and %s\n",
            spell_quantity(self->min_saving_joules, "J").text,
            spell_quantity(self->max_saving_joules, "J").text);
    fprintf(stream, "     Seen:    %s\n", intern_own(text_harmless(self->message)));
    print_counts(stream, self);
    print_part(stream, "Module:", self->module);
    print_part(stream, "Range:", self->range);
    print_part(stream, "Line:", self->line);
    print_part(stream, "Call:", self->signature);
    print_part(stream, "Kernel:", self->kernel);
    fprintf(stream, "     Change:  %s %s\n", intern_own(text_harmless(self->change)),
            self->changes_results ? "Rounding may differ." : "Results stay the same.");
}

void render_findings(FILE *stream, const energy_result *result, size_t most) {
    const finding *findings = result->findings.items;
    size_t count = result->findings.count;
    if (count > 0)
        fputs("\nTo spend less (modelled savings; prove them with `gpuerg advise --try` or "
              "`compare`):\n",
              stream);
    for (size_t i = 0; i < count && i < most; i++)
        print_finding(stream, i + 1, &findings[i], result_total(result)->traced_share < 1);
    if (count > most)
        fprintf(stream, "\n     and %zu more, which `gpuerg advise` and JSON include\n",
                count - most);
}

static void print_text(FILE *stream, const void *subject) {
    const energy_result *result = subject;
    const erg_energy *total = &result_total(result)->energy;
    fprintf(stream, "The run took %s in %s.\n", spell_energy(total).text,
            spell_quantity(total->seconds, "s").text);
    const finding *first = result->findings.items;
    if (result->findings.count == 0 ||
        (result->findings.count == 1 && strcmp(first->code, "startup") == 0))
        fprintf(stream,
                "No findings%s: none of the kinds of waste that gpuerg knows is worth a change.\n",
                result->findings.count > 0 ? " in the work itself" : "");
    render_findings(stream, result, SIZE_MAX);
}

static void set_advice(json_t *root, const void *subject) {
    const energy_result *result = subject;
    json_set_record(root, &metadata_type, result->shape, &result->metadata);
    json_set_energy(root, &result_total(result)->energy);
    json_set_record(root, &result_type, result->shape, result);
}

bool render_advice(FILE *stream, output_format format, const void *subject) {
    /* clang-format off */
    static const char *const columns[] = {
        "code", "saving_joules", "min_saving_joules", "max_saving_joules", "saving_share",
        "message", "change", "changes_results", "joules", "seconds", "count", "module", "range",
        "line", "kernel", "signature", "dram_bytes_per_second", "tensor_use", "memory_share",
        "work_saving_share", "joules_error", NULL};
    /* clang-format on */
    const result_views views = {print_text, set_advice, "findings", .columns = columns};
    return render_views(stream, format, &views, subject,
                        ((const energy_result *)subject)->warnings);
}
