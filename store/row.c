#include "store/row.h"

#include "common/arena.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* What a published study found against an external meter. */
#define NVIDIA_CALIBRATION_ERROR 0.05

#define NAMED(name, kind, member, ...)                                                             \
    { .key = (name), .type = FIELD_##kind, .offset = offsetof(energy_row, member), __VA_ARGS__ }
#define COLUMN(member, kind, ...) NAMED(#member, kind, member, __VA_ARGS__)
#define ENERGY(member, kind) NAMED(#member, kind, energy.member, IN_ENERGY)

#define CAUSE(key, cause)                                                                          \
    { key, FIELD_NUMBER, offsetof(energy_causes, joules[cause]), .shown_in = IN_ANY }

static const field_spec cause_fields[] = {
    CAUSE("idle", CAUSE_IDLE),
    CAUSE("tensor", CAUSE_TENSOR),
    CAUSE("arithmetic", CAUSE_ARITHMETIC),
    CAUSE("on_chip_memory", CAUSE_ON_CHIP_MEMORY),
    CAUSE("dram", CAUSE_DRAM),
    CAUSE("unknown", CAUSE_UNKNOWN),
    {"method", FIELD_METHOD, offsetof(energy_causes, method), .shown_in = IN_ANY},
    {0}};
static const record_type causes_type = {sizeof(energy_causes), cause_fields, NULL};

/* The tag that tells a table's rows apart is in the table's own description. */
static const field_spec columns[] = {
    NAMED("host", TEXT, tags[TAG_HOST], IN_DEVICE | IN_NODE, .only_in = IN_JOB),
    COLUMN(node, COUNT, IN_DEVICE, TAKE_SAME, IN_JOB),
    COLUMN(name, TEXT, IN_IDENTITY | IN_WORK | IN_STEP),
    COLUMN(full_name, TEXT, IN_KERNEL),
    COLUMN(kind, TEXT, IN_KERNEL),
    COLUMN(inputs, TEXT, IN_OPERATOR),
    COLUMN(file, TEXT, IN_LINE),
    COLUMN(line, COUNT, IN_LINE),
    COLUMN(function, TEXT, IN_LINE),
    COLUMN(source, TEXT, IN_LINE, TAKE_ANY),
    NAMED("unique_id", TEXT, tags[TAG_DEVICE], IN_IDENTITY | IN_WORK | IN_REGION),
    COLUMN(pci, TEXT, IN_IDENTITY | IN_WORK | IN_REGION, TAKE_SAME),
    COLUMN(started, TEXT, IN_HEADLINE | IN_ONE_RUN, TAKE_ANY),
    COLUMN(found_in, TEXT, IN_STEP),
    COLUMN(count, COUNT, IN_REGION | IN_RANGE | IN_STEP, TAKE_SUM),
    COLUMN(repeats, COUNT, IN_STEP, TAKE_SUM),
    COLUMN(calls, COUNT, IN_WORK | IN_STEP, TAKE_SUM),
    COLUMN(launch_seconds, NUMBER, IN_WORK, TAKE_MEAN_BY_CALLS),

    ENERGY(joules, NUMBER),
    ENERGY(joules_error, NUMBER),
    ENERGY(joules_shared_error, NUMBER),
    ENERGY(dynamic_joules, NUMBER),
    ENERGY(seconds, NUMBER),
    ENERGY(mean_watts, NUMBER),
    ENERGY(peak_watts, NUMBER),
    ENERGY(idle_watts, NUMBER),
    ENERGY(method, METHOD),
    ENERGY(coverage, NUMBER),
    ENERGY(sample_count, COUNT),
    NAMED("board_joules", NUMBER, energy.board_joules,
          IN_HEADLINE | IN_DEVICE | IN_REGION | IN_ONE_RUN,
          .instead_of_zero = offsetof(energy_row, energy.joules)),
    COLUMN(joules_deviation, NUMBER, IN_MEAN, TAKE_SUM),
    COLUMN(joules_own_deviation, NUMBER, IN_MEAN, TAKE_SUM),
    COLUMN(joules_mean_error, NUMBER, IN_MEAN, TAKE_SUM),
    COLUMN(share, NUMBER, IN_PART | IN_WORK | IN_STAGE, TAKE_SUM),
    COLUMN(step_joules, NUMBER, IN_WORK, TAKE_SUM),
    COLUMN(work_count, NUMBER, IN_COUNTED, TAKE_SUM),
    COLUMN(work_unit, TEXT, IN_COUNTED, TAKE_SAME),
    COLUMN(extrapolated_calls, COUNT, IN_WORK, TAKE_SUM),
    COLUMN(extrapolated_joules, NUMBER, IN_WORK, TAKE_SUM),
    COLUMN(extrapolated_joules_error, NUMBER, IN_WORK, TAKE_SUM),
    COLUMN(kernel_joules, NUMBER, IN_RANGE | IN_STEP, TAKE_SUM),
    COLUMN(kernel_seconds, NUMBER, IN_RANGE | IN_STEP, TAKE_SUM),
    COLUMN(forward_share, NUMBER, IN_PHASES, TAKE_MEAN_BY_JOULES),
    COLUMN(backward_share, NUMBER, IN_PHASES, TAKE_MEAN_BY_JOULES),
    COLUMN(causes, RECORD, IN_HEADLINE | IN_PART | IN_WORK, .only_in = IN_PROFILE,
           .nested = &causes_type),
    COLUMN(dram_bytes_per_second, NUMBER, IN_KERNEL, TAKE_MEAN_BY_SECONDS),
    COLUMN(tensor_use, NUMBER, IN_KERNEL, TAKE_MEAN_BY_SECONDS),

    COLUMN(sensor, TEXT, IN_IDENTITY | IN_TOTAL, TAKE_SAME),
    COLUMN(driver_version, TEXT, IN_IDENTITY, TAKE_SAME),
    COLUMN(sensor_calibration_error, NUMBER, IN_SENSOR, TAKE_SAME),
    COLUMN(co2_grams, NUMBER, IN_TOTAL | IN_ONE_RUN, TAKE_SUM),
    COLUMN(co2_grams_per_kwh, NUMBER, IN_TOTAL, TAKE_MEAN_BY_JOULES),
    COLUMN(co2_source, TEXT, IN_TOTAL, TAKE_ANY),
    COLUMN(pue, NUMBER, IN_TOTAL, TAKE_MEAN_BY_JOULES),
    COLUMN(price_per_kwh, NUMBER, IN_TOTAL, TAKE_MEAN_BY_JOULES),
    COLUMN(cost, NUMBER, IN_TOTAL, TAKE_SUM),
    COLUMN(closure, NUMBER, IN_HEADLINE, TAKE_MEAN_BY_JOULES, IN_PROFILE),
    COLUMN(sampling_joules, NUMBER, IN_HEADLINE, TAKE_SUM, IN_PROFILE),
    COLUMN(sampling_joules_error, NUMBER, IN_HEADLINE, TAKE_SUM, IN_PROFILE),
    COLUMN(traced_share, NUMBER, IN_HEADLINE, TAKE_MEAN_BY_SECONDS, IN_PROFILE),
    COLUMN(unresolved_share, NUMBER, IN_HEADLINE, TAKE_MEAN_BY_JOULES, IN_PROFILE),

    COLUMN(gpu_count, COUNT, IN_NODE, TAKE_SUM),
    COLUMN(cpu, RECORD, IN_NODE, .nested = &row_type, .nested_shape = IN_ENERGY),
    COLUMN(ranks, COUNTS, IN_DEVICE | IN_NODE, .only_in = IN_JOB),

    COLUMN(variants, COUNT, IN_KERNEL, TAKE_MAX),
    COLUMN(grid, SIZES, IN_KERNEL),
    COLUMN(block, SIZES, IN_KERNEL),
    COLUMN(registers, COUNT, IN_KERNEL),
    COLUMN(shared_bytes, COUNT, IN_KERNEL),
    COLUMN(occupancy, NUMBER, IN_KERNEL),
    COLUMN(limiters, TEXTS, IN_KERNEL),
    COLUMN(bytes, COUNT, IN_KERNEL, TAKE_SUM),
    COLUMN(replayed_share, NUMBER, IN_KERNEL | IN_REPLAY, TAKE_MEAN_BY_SECONDS),
    COLUMN(remembered_share, NUMBER, IN_KERNEL | IN_REPLAY, TAKE_MEAN_BY_SECONDS),
    COLUMN(replay_watts, NUMBER, IN_KERNEL, TAKE_MEAN_BY_REPLAYED),
    COLUMN(replay_failure, TEXT, IN_KERNEL, TAKE_ANY),
    COLUMN(warnings, WARNINGS, IN_LIST),
    {0}};

static void complete(void *record) {
    energy_row *row = record;
    row->energy.size = sizeof row->energy;
    row->energy.power_limit_watts = row->energy.integrated_joules = NAN;
    if (!energy_is_shared(&row->energy))
        row->energy.board_joules = 0;
    /* A file may give the error whole. */
    if (isnan(row->energy.joules_shared_error))
        row->energy.joules_shared_error =
            row->energy.method >= ERG_METHOD_ATTRIBUTED ? row->energy.joules_error : 0;
    for (int tag = 0; tag < TAG_COUNT; tag++)
        row->tags[tag] = row->tags[tag] ? row->tags[tag] : "";
}

const record_type row_type = {sizeof(energy_row), columns, complete};

erg_energy unknown_energy(double seconds) {
    erg_energy energy = ERG_INIT(erg_energy);
    energy.joules = energy.joules_error = energy.dynamic_joules = NAN;
    energy.mean_watts = energy.peak_watts = energy.idle_watts = NAN;
    energy.power_limit_watts = energy.integrated_joules = NAN;
    energy.seconds = seconds;
    return energy;
}

double sensor_calibration_error(const char *sensor) {
    return strcmp(sensor, "nvml") == 0 ? NVIDIA_CALIBRATION_ERROR : NAN;
}

energy_row row_of(erg_energy energy) {
    energy_row row;
    record_clear(&row_type, &row);
    complete(&row);
    row.energy = energy;
    if (isnan(energy.joules_error))
        row.energy.joules_shared_error = NAN;
    warnings_add_energy(&row.warnings, &energy, UINT32_MAX, NULL);
    return row;
}

void row_place_on(energy_row *row, const erg_device_identity *device) {
    row->tags[TAG_DEVICE] = intern(device->unique_id);
    row->pci = intern(device->pci);
}

void row_describe_device(energy_row *row, const erg_device_identity *device) {
    row_place_on(row, device);
    row->name = intern(device->name);
    row->sensor = intern(device->sensor);
    row->driver_version = intern(device->driver_version);
    row->sensor_calibration_error =
        row->energy.method == ERG_METHOD_MODELLED ? NAN : sensor_calibration_error(device->sensor);
}

const char *row_short_id(const energy_row *row) {
    return *row->pci ? row->pci : row->tags[TAG_DEVICE];
}

const char *device_short_id(const erg_device_identity *device) {
    return *device->pci ? device->pci : device->unique_id;
}

void row_tag_launch(energy_row *row) {
    text_buffer text;
    text_buffer_open(&text);
    for (size_t i = 0; i < row->grid.count; i++)
        fprintf(text.stream, "%" PRId64 " ", row->grid.items[i]);
    for (size_t i = 0; i < row->block.count; i++)
        fprintf(text.stream, "%" PRId64 " ", row->block.items[i]);
    fprintf(text.stream, "%" PRId64 " %" PRId64, row->registers, row->shared_bytes);
    row->tags[TAG_LAUNCH] = intern_own(text_buffer_close(&text));
}

energy_row *table_add(row_table *table, const energy_row *row) {
    table->rows = xgrow(table->rows, table->count, sizeof *row);
    table->rows[table->count] = *row;
    return &table->rows[table->count++];
}
