#include "analysis/run.h"

#include "analysis/carbon.h"
#include "analysis/rows.h"
#include "common/arena.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

const char *spell_utc(double unix_seconds) {
    char text[64] = "";
    struct tm fields;
    if (fabs(unix_seconds) < 1e11 && gmtime_r(&(time_t){(time_t)unix_seconds}, &fields))
        strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &fields);
    return intern(text);
}

static void add_device(row_table *table, const device_summary *device) {
    energy_row row = row_of(device->energy);
    row_describe_device(&row, &device->identity);
    table_add(table, &row);
}

/* GPUs and processors are never added: on an APU they overlap. */
static energy_row add_devices(energy_result *result, const run_summary *summary,
                              erg_device_kind kind) {
    row_table *devices = &result->tables[kind == ERG_DEVICE_GPU ? TABLE_DEVICES : TABLE_CPUS];
    for (size_t i = 0; i < summary->device_count; i++)
        if (summary->devices[i].identity.kind == kind)
            add_device(devices, &summary->devices[i]);
    FOR_ROWS (row, devices) {
        char *subject = text_format("%s (%s)", row->name, row_short_id(row));
        bool is_obvious = kind == ERG_DEVICE_GPU && devices->count == 1;
        warnings_add_energy(&result->warnings, &row->energy, UINT32_MAX,
                            is_obvious ? NULL : subject);
        free(subject);
    }
    energy_row total = rows_add(devices->rows, devices->count, SIDE_BY_SIDE);
    if (isnan(total.energy.joules))
        total.energy.seconds = summary->metadata.stop_seconds - summary->metadata.start_seconds;
    carbon_fill_row(&total, &summary->metadata, kind);
    return total;
}

static void add_regions(energy_result *result, const run_summary *summary) {
    row_table *regions = &result->tables[TABLE_REGIONS];
    FOR_ROWS (row, &summary->regions) {
        const device_summary *device = summary_find_device(summary, row->tags[TAG_DEVICE]);
        /* A region is shown even where its program was never seen. */
        if (device->identity.kind != ERG_DEVICE_OTHER || device->use != ERG_USE_COUNTS)
            table_add(regions, row);
    }
    table_sort(regions);
    /* Each kind is explained once, for the largest region that has it. */
    uint32_t explained = 0;
    FOR_ROWS (row, regions) {
        uint32_t unexplained =
            row->energy.warnings & ~explained &
            ~summary_find_device(summary, row->tags[TAG_DEVICE])->energy.warnings;
        char *label = text_harmless(row->tags[TAG_REGION]);
        char *subject = text_format("region '%s'", label);
        warnings_add_energy(&result->warnings, &row->energy, unexplained, subject);
        free(subject);
        free(label);
        explained |= unexplained;
    }
}

static void warn_about_missing_regions(warning_list *warnings, const run_metadata *metadata) {
    /* A profile has a warning of its own for them. */
    if (metadata->lost_spans > 0 && !*metadata->profile)
        warnings_add(
            warnings, "regions_lost",
            "%" PRId64 " regions came faster than they could be recorded, or were still "
            "queued when their process ended, so their labels' totals are too low; use fewer, "
            "longer regions, and read the last one's energy before the process ends",
            metadata->lost_spans);
    if (metadata->unmeasured_spans > 0)
        warnings_add(warnings, "regions_unmeasured",
                     "%" PRId64
                     " regions are left out, since this run did not measure their device",
                     metadata->unmeasured_spans);
}

energy_result run_result(const run_summary *summary) {
    const run_metadata *metadata = &summary->metadata;
    energy_result result = result_create(IN_RUN);
    result.metadata = *metadata;
    result.warnings = metadata->warnings;
    if (metadata->rank >= 0 && metadata->rank_count != 1)
        warnings_add(&result.warnings, "one_rank",
                     "these are the devices that rank %" PRId64 " saw; for the job's total, give "
                     "`gpuerg report` the files of --record 'job-%%j-%%r.db'",
                     metadata->rank);
    *result_total(&result) = add_devices(&result, summary, ERG_DEVICE_GPU);
    result_total(&result)->started = spell_utc(metadata->start_unix_seconds);
    for (size_t i = 0; i < summary->device_count; i++)
        if (summary->devices[i].use == ERG_USE_UNUSED)
            add_device(&result.tables[TABLE_UNUSED_DEVICES], &summary->devices[i]);
    energy_row cpu = add_devices(&result, summary, ERG_DEVICE_CPU);
    if (result.tables[TABLE_CPUS].count > 0)
        table_add(&result.tables[TABLE_CPU], &cpu);
    add_regions(&result, summary);
    warn_about_missing_regions(&result.warnings, metadata);
    return result;
}
