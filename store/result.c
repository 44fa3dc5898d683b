#include "store/result.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LISTED (IN_ENERGY | IN_LIST)
#define DEVICE (LISTED | IN_IDENTITY | IN_SENSOR | IN_DEVICE)
#define TOTAL (IN_ENERGY | IN_SENSOR | IN_TOTAL)
#define BY_SITE (LISTED | IN_WORK | IN_PHASES)
#define MEASURED (IN_RUN | IN_JOB)

const table_spec table_specs[TABLE_COUNT] = {
    [TABLE_TOTAL] = {NULL, "total", TOTAL | IN_HEADLINE | IN_COUNTED, .is_single = true},
    [TABLE_NODES] = {"nodes", "node", IN_ENERGY | IN_NODE, .shown_in = IN_JOB},
    [TABLE_DEVICES] = {"devices", "gpu", DEVICE, .shown_in = MEASURED},
    [TABLE_UNUSED_DEVICES] = {"unused_devices", "unused_gpu", DEVICE, .shown_in = MEASURED},
    [TABLE_CPU] = {"cpu", NULL, TOTAL, MEASURED, .is_single = true},
    [TABLE_CPUS] = {"devices", "cpu", DEVICE, .parent = TABLE_CPU},
    [TABLE_RUNS] = {"runs", "run", LISTED | IN_ONE_RUN, .shown_in = IN_MEAN},
    [TABLE_STARTUP] = {"startup", "startup", IN_ENERGY | IN_STAGE, .is_single = true},
    [TABLE_STEP] = {"steady_step", "steady_step", IN_ENERGY | IN_STAGE | IN_STEP,
                    .is_single = true},
    [TABLE_REST] = {"rest", "rest", IN_ENERGY | IN_STAGE, .is_single = true},
    [TABLE_WORK] = {"work", NULL, IN_ENERGY | IN_PART, IN_PROFILE, .is_single = true},
    [TABLE_IDLE] = {"idle", "idle", IN_ENERGY | IN_PART, IN_PROFILE, .is_single = true},
    [TABLE_REPLAY] = {"replay", "replay", IN_ENERGY | IN_REPLAY, IN_PROFILE, .is_single = true},
    [TABLE_KERNELS] = {"kernels", "kernel", LISTED | IN_WORK | IN_KERNEL, IN_PROFILE,
                       .heading = "Kernel", TAG_KERNEL, "symbol", FIELD_TEXT},
    [TABLE_RANGES] = {"ranges", "range", LISTED | IN_WORK | IN_RANGE, .heading = "Range", TAG_RANGE,
                      "path", FIELD_PATH, "(no range)"},
    [TABLE_PHASES] = {"phases", "phase", LISTED | IN_WORK, .heading = "Phase", TAG_PHASE, "phase",
                      FIELD_NAME, "(no phase)"},
    [TABLE_MODULES] = {"modules", "module", BY_SITE, .heading = "Module", TAG_MODULE, "path",
                       FIELD_PATH, "(no module)"},
    [TABLE_LAYERS] = {"layers", "layer", BY_SITE, .heading = "Layer", TAG_LAYER, "path", FIELD_PATH,
                      "(no module)"},
    [TABLE_OPERATORS] = {"operators", "operator", BY_SITE | IN_OPERATOR, .heading = "Operator",
                         TAG_OPERATOR, "signature", FIELD_NAME, "(no operator)"},
    [TABLE_LINES] = {"lines", "line", BY_SITE | IN_LINE, .heading = "Line", TAG_LINE, "location",
                     FIELD_NAME, "(no line)"},
    [TABLE_REGIONS] = {"regions", "region", LISTED | IN_REGION | IN_COUNTED, IN_RUN,
                       .heading = "Region", TAG_REGION, "label", FIELD_NAME},
};

field_spec table_tag_field(table_id id) {
    const table_spec *table = &table_specs[id];
    return (field_spec){table->tag_key, table->tag_type,
                        offsetof(energy_row, tags) + table->tag * sizeof(char *),
                        .shown_in = IN_ANY};
}

bool grouping_named(const char *name, row_grouping *grouping) {
    FOR_TABLES (id) {
        for (int is_by_launch = 0; is_by_launch <= (id == TABLE_KERNELS); is_by_launch++) {
            row_grouping each = {id, is_by_launch};
            if (table_specs[id].heading && strcmp(name, grouping_name(each)) == 0) {
                *grouping = each;
                return true;
            }
        }
    }
    return false;
}

const char *grouping_name(row_grouping grouping) {
    return grouping.is_by_launch ? "launch" : table_specs[grouping.table].scope;
}

#define MEMBER(of, member, kind)                                                                   \
    { #member, FIELD_##kind, offsetof(of, member), .shown_in = IN_ANY }
#define NESTED(of, member, kind, inner)                                                            \
    { #member, FIELD_##kind, offsetof(of, member), .shown_in = IN_ANY, .nested = &(inner) }
#define RECORD_TYPE(name, of, ...)                                                                 \
    static const field_spec name##_fields[] = {__VA_ARGS__, {0}};                                  \
    static const record_type name = {sizeof(of), name##_fields, NULL}

RECORD_TYPE(rank_type, rank_facts, MEMBER(rank_facts, job, TEXT), MEMBER(rank_facts, step, TEXT),
            MEMBER(rank_facts, rank, COUNT), MEMBER(rank_facts, rank_count, COUNT),
            MEMBER(rank_facts, host, TEXT), MEMBER(rank_facts, file, TEXT),
            MEMBER(rank_facts, seconds, NUMBER), MEMBER(rank_facts, exit_code, COUNT),
            MEMBER(rank_facts, signal, COUNT), MEMBER(rank_facts, cut_off, FLAG),
            MEMBER(rank_facts, gpus, TEXTS));
RECORD_TYPE(unreadable_type, unreadable_file, MEMBER(unreadable_file, file, TEXT),
            MEMBER(unreadable_file, cause, TEXT));
RECORD_TYPE(finding_type, finding, MEMBER(finding, code, TEXT), MEMBER(finding, message, TEXT),
            MEMBER(finding, saving_joules, NUMBER), MEMBER(finding, min_saving_joules, NUMBER),
            MEMBER(finding, max_saving_joules, NUMBER), MEMBER(finding, saving_share, NUMBER),
            MEMBER(finding, work_saving_share, NUMBER), MEMBER(finding, change, TEXT),
            MEMBER(finding, changes_results, FLAG), MEMBER(finding, joules, NUMBER),
            MEMBER(finding, joules_error, NUMBER), MEMBER(finding, seconds, NUMBER),
            MEMBER(finding, count, COUNT), MEMBER(finding, dram_bytes_per_second, NUMBER),
            MEMBER(finding, tensor_use, NUMBER), MEMBER(finding, memory_share, NUMBER),
            MEMBER(finding, module, TEXT), MEMBER(finding, range, TEXT),
            MEMBER(finding, line, TEXT), MEMBER(finding, signature, TEXT),
            MEMBER(finding, kernel, TEXT));
RECORD_TYPE(imbalance_type, imbalance_facts, MEMBER(imbalance_facts, above_mean, NUMBER),
            MEMBER(imbalance_facts, min_joules, NUMBER),
            MEMBER(imbalance_facts, mean_joules, NUMBER),
            MEMBER(imbalance_facts, max_joules, NUMBER), MEMBER(imbalance_facts, host, TEXT),
            MEMBER(imbalance_facts, unique_id, TEXT), MEMBER(imbalance_facts, pci, TEXT));
RECORD_TYPE(imbalances_type, job_imbalance, NESTED(job_imbalance, gpus, RECORD, imbalance_type),
            NESTED(job_imbalance, nodes, RECORD, imbalance_type));

#define NAMED(name, member, kind, ...)                                                             \
    { .key = (name), .type = FIELD_##kind, .offset = offsetof(energy_result, member), __VA_ARGS__ }
#define FACT(member, kind, ...) NAMED(#member, member, kind, __VA_ARGS__)
#define JOB(member, kind, inner) NAMED(#member, job.member, kind, IN_JOB, .nested = (inner))
#define BENCHMARK(member, kind) NAMED(#member, benchmark.member, kind, IN_BENCHMARK)

static const field_spec facts[] = {
    FACT(unit, TEXT, IN_ANY),
    FACT(grouping, TEXT, IN_PROFILE),
    FACT(dropped_records, COUNT, IN_PROFILE),
    FACT(skipped_records, COUNT, IN_PROFILE),
    FACT(all_runs_joules, NUMBER, IN_RUN),
    FACT(findings, RECORDS, IN_PROFILE, .only_in = IN_RUN, .nested = &finding_type),
    JOB(complete, FLAG, NULL),
    JOB(missing_ranks, COUNTS, NULL),
    JOB(cut_off_ranks, COUNTS, NULL),
    JOB(failed_ranks, COUNTS, NULL),
    JOB(unreadable, RECORDS, &unreadable_type),
    JOB(imbalance, RECORD, &imbalances_type),
    JOB(ranks, RECORDS, &rank_type),
    BENCHMARK(label, TEXT),
    BENCHMARK(kernel, TEXT),
    NAMED("device", benchmark.device, RECORD, IN_BENCHMARK, .nested = &row_type,
          .nested_shape = IN_IDENTITY),
    BENCHMARK(framework, TEXT),
    BENCHMARK(grid, SIZES),
    BENCHMARK(block, SIZES),
    BENCHMARK(seconds_error, NUMBER),
    BENCHMARK(min_seconds, NUMBER),
    BENCHMARK(max_seconds, NUMBER),
    BENCHMARK(launches, COUNT),
    BENCHMARK(batch_launches, COUNT),
    BENCHMARK(warmup_seconds, NUMBER),
    BENCHMARK(measuring_seconds, NUMBER),
    BENCHMARK(flops, NUMBER),
    BENCHMARK(flops_per_second, NUMBER),
    BENCHMARK(flops_per_joule, NUMBER),
    BENCHMARK(bytes, NUMBER),
    BENCHMARK(bytes_per_second, NUMBER),
    BENCHMARK(bytes_per_joule, NUMBER),
    {0}};

const record_type result_type = {sizeof(energy_result), facts, NULL};

energy_result result_create(unsigned shape) {
    energy_result result;
    record_clear(&result_type, &result);
    result.shape = shape;
    result.metadata = metadata_create();
    energy_row total = row_of(unknown_energy(NAN));
    table_add(&result.tables[TABLE_TOTAL], &total);
    return result;
}

void result_destroy(energy_result *result) {
    FOR_TABLES (id)
        free(result->tables[id].rows);
    *result = (energy_result){0};
}

unsigned result_row_shape(const energy_result *result, table_id id) {
    if (result->shape & IN_BENCHMARK)
        return IN_ENERGY | IN_SENSOR | IN_COUNTED;
    return table_specs[id].shape | (result->shape & ~(id == TABLE_RUNS ? IN_MEAN : 0U));
}
