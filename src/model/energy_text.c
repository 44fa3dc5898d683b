#include "model/energy_text.h"

#include "base/array.h"
#include "base/sized.h"
#include "base/text.h"

#include <gpuerg_private.h>

#include <math.h>

const char *erg_method_name(erg_method method) {
    switch (method) {
    case ERG_METHOD_COUNTER: return "counter";
    case ERG_METHOD_SAMPLES: return "samples";
    case ERG_METHOD_ATTRIBUTED: return "attributed";
    case ERG_METHOD_MODELLED: return "modelled";
    case ERG_METHOD_NONE: break;
    }
    return "none";
}

/* Prints whole numbers only, since the locale would choose the decimal point of a "%f". */
static void add_digits(ergi_text *text, double magnitude) {
    if (magnitude >= 1e15) {
        /* In full, it would be cut short by a caller's buffer, and lose its unit. */
        ergi_text_add(text, "%.0e", magnitude);
        return;
    }
    int decimals = magnitude < 99.995 ? 2 : 1;
    long long scale = decimals == 2 ? 100 : 10;
    long long scaled = llround(magnitude * (double)scale);
    ergi_text_add(text, "%lld.%0*lld", scaled / scale, decimals, scaled % scale);
}

size_t erg_quantity_describe(double value, const char *unit, char *text, size_t capacity) {
    static const char *const prefixes[] = {"p", "n", "µ", "m", "", "k", "M", "G", "T", "P"};
    enum { NO_PREFIX = 4 };
    ergi_text out = ergi_text_start(text, capacity);
    unit = unit ? unit : "";
    if (!isfinite(value)) {
        ergi_text_add(&out, "unknown");
        return out.length;
    }
    bool is_seconds = unit[0] == 's' && unit[1] == '\0';
    size_t largest = is_seconds ? NO_PREFIX : ERGI_COUNT_OF(prefixes) - 1;
    size_t prefix = NO_PREFIX;
    double magnitude = fabs(value);
    for (; magnitude >= 999.95 && prefix < largest; prefix++)
        magnitude /= 1000;
    for (; magnitude > 0 && magnitude < 0.99995 && prefix > 0; prefix--)
        magnitude *= 1000;
    ergi_text_add(&out, "%s", value < 0 ? "-" : "");
    add_digits(&out, magnitude);
    if (*prefixes[prefix] || *unit)
        ergi_text_add(&out, " %s%s", prefixes[prefix], unit);
    return out.length;
}

size_t erg_energy_describe(const erg_energy *energy, char *text, size_t capacity) {
    ergi_text out = ergi_text_start(text, capacity);
    erg_energy e;
    if (!energy || ERGI_SIZED_READ(&e, energy) != ERG_OK)
        return 0;
    if (isnan(e.joules)) {
        ergi_text_add(&out, "unknown energy in %s", ERGI_QUANTITY(e.seconds, "s"));
        return out.length;
    }
    ergi_text_add(&out, "%s ± %s in %s (%s, %s)", ERGI_QUANTITY(e.joules, "J"),
                  ERGI_QUANTITY(e.joules_error, "J"), ERGI_QUANTITY(e.seconds, "s"),
                  ERGI_QUANTITY(e.mean_watts, "W"), erg_method_name(e.method));
    return out.length;
}

typedef struct {
    erg_warning warning;
    const char *code;
    const char *message;
} warning_text;

static const warning_text warning_texts[] = {
    {ERG_WARNING_TOO_SHORT, "too_short",
     "the work was too short for the sensor to resolve; benchmark it in a loop, with "
     "erg_benchmark() or `gpuerg bench`"},
    {ERG_WARNING_TIME_SHARED, "time_shared",
     "the sensor cannot tell this work from the work beside it, so they share the energy by time; "
     "run it alone, or for longer"},
    {ERG_WARNING_MODELLED, "modelled",
     "the device has no readable sensor, so this is time x an assumed power, not a measurement"},
    {ERG_WARNING_NO_SENSOR, "no_sensor",
     "a device has no readable sensor, so its energy is unknown; `gpuerg devices --verbose` says "
     "why"},
    {ERG_WARNING_SENSOR_GAP, "sensor_gap",
     "the sensor did not answer for part of the time, and the energy of that part is left out"},
    {ERG_WARNING_COUNTER_FROZEN, "counter_frozen",
     "the energy counter stood still, so power readings stand in for it where there are any"},
    {ERG_WARNING_IMPLAUSIBLE_POWER, "implausible_power",
     "the sensor reports far more than the board can draw, so it may be faulty"},
    {ERG_WARNING_SENSORS_DISAGREE, "sensors_disagree",
     "the energy counter and the power readings disagree, so one of them is faulty"},
    {ERG_WARNING_THROTTLED, "throttled",
     "power or heat held the clocks down, so the figures depend on cooling and the power limit"},
    {ERG_WARNING_OTHER_PROCESS, "other_process",
     "another process used the device, and the figure is the whole board's, with its energy; stop "
     "it and measure again"},
    {ERG_WARNING_SHARED_SENSOR, "shared_sensor",
     "the sensor covers a whole board, which other slices or dies share"},
    {ERG_WARNING_INCLUDES_CPU, "includes_cpu",
     "the sensor covers the whole package, the CPU included"},
    {ERG_WARNING_IMPRECISE, "imprecise",
     "the time ran out before the precision was reached and confirmed; allow more time"},
    {ERG_WARNING_LAUNCH_BOUND, "launch_bound",
     "the kernel is so short that starting it is a large part of its time and energy; give each "
     "launch more work"},
    {ERG_WARNING_CONCURRENT, "concurrent",
     "a launch on another queue ran at the same time, and the figure includes its energy"},
    {ERG_WARNING_ASLEEP, "asleep",
     "the device was suspended for part of the time and was not woken; that part counts as 0 W"},
    {ERG_WARNING_LOST_SPANS, "lost_spans",
     "the total lacks spans, or their true ends, because the driver failed or memory ran out"},
};

static const warning_text *text_of(erg_warning warning) {
    for (size_t i = 0; i < ERGI_COUNT_OF(warning_texts); i++)
        if (warning_texts[i].warning == warning)
            return &warning_texts[i];
    return NULL;
}

const char *erg_warning_name(erg_warning warning) {
    const warning_text *found = text_of(warning);
    return found ? found->code : NULL;
}

static void add_figures(ergi_text *out, erg_warning warning, const erg_energy *e) {
    if (warning == ERG_WARNING_SENSOR_GAP && e->coverage < 1)
        ergi_text_add(out, " (%s of %s are missing)",
                      ERGI_QUANTITY((1 - e->coverage) * e->seconds, "s"),
                      ERGI_QUANTITY(e->seconds, "s"));
    else if (warning == ERG_WARNING_IMPLAUSIBLE_POWER && e->peak_watts > 2 * e->power_limit_watts)
        ergi_text_add(out, " (a peak of %s, with a limit of %s)", ERGI_QUANTITY(e->peak_watts, "W"),
                      ERGI_QUANTITY(e->power_limit_watts, "W"));
    else if (warning == ERG_WARNING_THROTTLED && e->throttled_share > 0)
        ergi_text_add(out, " (for %.0f%% of the time)", 100 * e->throttled_share);
    else if (warning == ERG_WARNING_SENSORS_DISAGREE)
        ergi_text_add(out, " (the counter gives %s, the power readings %s)",
                      ERGI_QUANTITY(e->joules, "J"), ERGI_QUANTITY(e->integrated_joules, "J"));
}

size_t erg_warning_describe(erg_warning warning, const erg_energy *energy, char *text,
                            size_t capacity) {
    ergi_text out = ergi_text_start(text, capacity);
    const warning_text *found = text_of(warning);
    erg_energy figures;
    bool has_figures = energy && ERGI_SIZED_READ(&figures, energy) == ERG_OK;
    if (has_figures && warning == ERG_WARNING_OTHER_PROCESS &&
        figures.board_joules > figures.joules)
        ergi_text_add(&out,
                      "other programs shared the board, which used %s; the figure is this one's "
                      "estimated part, and its time and peak power are those in their company",
                      ERGI_QUANTITY(figures.board_joules, "J"));
    else
        ergi_text_add(&out, "%s", found ? found->message : "unknown warning");
    if (has_figures)
        add_figures(&out, warning, &figures);
    return out.length;
}
