/* A monitor's report, in words. */
#include "base/text.h"
#include "model/energy_text.h"

#include <gpuerg/backend.h>
#include <gpuerg/monitor.h>
#include <gpuerg_private.h>

static void add_energy(ergi_text *out, const char *name, const erg_energy *energy) {
    char line[160];
    erg_energy_describe(energy, line, sizeof line);
    ergi_text_add(out, "%s: %s\n", name, line);
    if (energy->method == ERG_METHOD_NONE)
        return;
    ergi_text_add(out, "  peak %s, idle %s, %s above idle; %lld samples, %d%% covered\n",
                  ERGI_QUANTITY(energy->peak_watts, "W"), ERGI_QUANTITY(energy->idle_watts, "W"),
                  ERGI_QUANTITY(energy->dynamic_joules, "J"), (long long)energy->sample_count,
                  (int)(100 * energy->coverage));
}

size_t erg_monitor_describe(erg_monitor *monitor, double kg_co2_per_kwh, char *text,
                            size_t capacity) {
    ergi_text out = ergi_text_start(text, capacity);
    erg_energy total = ERG_INIT(erg_energy);
    if (erg_monitor_energy(monitor, ERG_MONITOR_TOTAL, &total) != ERG_OK)
        return 0;
    size_t count = erg_monitor_device_count(monitor);
    for (size_t i = 0; i < count; i++) {
        erg_device_identity identity = ERG_INIT(erg_device_identity);
        erg_energy energy = ERG_INIT(erg_energy);
        if (erg_device_get_identity(erg_monitor_device(monitor, i), &identity) == ERG_OK &&
            erg_monitor_energy(monitor, i, &energy) == ERG_OK)
            add_energy(&out, identity.name, &energy);
    }
    if (count != 1)
        add_energy(&out, "Total", &total);
    ergi_text_add(&out, "Operational CO2: %s at %s\n",
                  ERGI_QUANTITY(1000 * erg_co2_kg(total.joules, kg_co2_per_kwh), "g"),
                  ERGI_QUANTITY(1000 * kg_co2_per_kwh, "g/kWh"));
    for (uint32_t warning = 1; warning; warning <<= 1) {
        char message[320];
        if ((total.warnings & warning) &&
            erg_warning_describe((erg_warning)warning, &total, message, sizeof message))
            ergi_text_add(&out, "Warning: %s\n", message);
    }
    char warning[1024];
    if (erg_visibility_warning_describe(warning, sizeof warning))
        ergi_text_add(&out, "Warning: %s\n", warning);
    return out.length;
}
