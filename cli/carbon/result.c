#include "carbon/result.h"

#include "common/json.h"
#include "render/energy.h"
#include "render/terminal.h"

#include <math.h>

#define JOULES_PER_KWH 3.6e6

void cli_set_carbon(json_t *total, const json_t *metadata, erg_device_kind kind) {
    bool has_own = kind == ERG_DEVICE_CPU && json_object_get(metadata, CLI_CPU_CARBON_KEY);
    double intensity = json_get_number(metadata, has_own ? CLI_CPU_CARBON_KEY : CLI_CARBON_KEY);
    if (json_get_count(metadata, CLI_CARBON_GAP_KEY) > 0)
        intensity = NAN;
    double pue = fmax(json_get_number(metadata, "pue"), 1);
    double price = json_get_number(metadata, "price_per_kwh");
    double joules = pue * json_get_number(total, "joules");
    const char *source = json_get_string(metadata, CLI_CARBON_SOURCE_KEY);
    json_set_number(total, "co2_grams", 1000 * erg_co2_kg(joules, intensity / 1000));
    json_set_number(total, CLI_CARBON_KEY, intensity);
    json_set_string(total, CLI_CARBON_SOURCE_KEY, *source ? source : "as recorded");
    json_set_number(total, "pue", pue);
    json_set_number(total, "price_per_kwh", price);
    json_set_number(total, "cost", joules / JOULES_PER_KWH * price);
}

static void print_pue(FILE *stream, const json_t *total) {
    if (json_get_number(total, "pue") > 1)
        fprintf(stream, " and a PUE of %g", json_get_number(total, "pue"));
}

void cli_print_carbon(FILE *stream, const json_t *total) {
    double intensity = json_get_number(total, CLI_CARBON_KEY),
           cost = json_get_number(total, "cost");
    fputs("  CO2:         ", stream);
    if (isnan(intensity)) {
        fputs("unknown", stream);
    } else {
        fprintf(stream, "%s of operational CO2, at %.4g g/kWh",
                spell_quantity_at(total, "co2_grams", "g").text, intensity);
    }
    terminal_print(stream, STYLE_DIM, " (%s)", json_get_string(total, CLI_CARBON_SOURCE_KEY));
    if (!isnan(intensity))
        print_pue(stream, total);
    fputc('\n', stream);
    if (isnan(cost))
        return;
    int decimals = cost > 0 && cost < 1 ? 2 - (int)floor(log10(cost)) : 2;
    fprintf(stream, "  Cost:        %.*f, at %g per kWh", decimals, cost,
            json_get_number(total, "price_per_kwh"));
    print_pue(stream, total);
    fputc('\n', stream);
}
