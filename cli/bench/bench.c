#include "bench/crash.h"
#include "bench/result.h"
#include "commands.h"
#include "common/arena.h"
#include "core/devices.h"
#include "core/interrupt.h"
#include "core/output.h"
#include "render/result.h"
#include "render/terminal.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#define DEFAULT_MAX_SECONDS 10.0

/* To the library, 0 means its default. */
static const char *parse_time(const char *text, void *target) {
    const char *expected = cli_parse_duration(text, target);
    *(double *)target = fmax(*(double *)target, DBL_MIN);
    return expected;
}

static bool show_progress(const erg_energy *per_launch, const erg_benchmark_stats *stats,
                          void *user) {
    (void)user;
    if (isnan(per_launch->joules))
        terminal_progress("Warming up");
    else
        terminal_progress("Measuring: %s ± %.1f%%%s per launch, %" PRId64 " launches in %s",
                          spell_quantity(per_launch->joules, "J").text,
                          100 * per_launch->joules_error / per_launch->joules,
                          per_launch->method == ERG_METHOD_MODELLED ? " (modelled)" : "",
                          stats->launches, spell_quantity(stats->measuring_seconds, "s").text);
    return !cli_was_interrupted();
}

static int measure(const cli_arguments *arguments, const cli_workload_request *request,
                   const cli_workload *workload, const erg_benchmark_options *options) {
    erg_energy per_launch = ERG_INIT(erg_energy);
    erg_benchmark_stats stats = ERG_INIT(erg_benchmark_stats);
    cli_catch_interrupts();
    if (cli_identity_of(workload->device).kind == ERG_DEVICE_CPU)
        cli_explain_kernel_crashes();
    erg_status status =
        erg_benchmark(workload->kernel, &workload->range, options, &per_launch, &stats);
    if (status == ERG_ERROR_CANCELLED)
        return cli_fail("interrupted before there was a figure");
    if (status != ERG_OK)
        return cli_library_failure();
    energy_result result = cli_bench_result(workload, &per_launch, &stats);
    result.benchmark.label = intern(request->label);
    if (request->work > 0) {
        result_total(&result)->work_count = request->work;
        result_total(&result)->work_unit = request->unit;
    }
    if (cli_was_interrupted())
        warnings_add(&result.warnings, "interrupted", "interrupted: these are the figures so far");
    int written = cli_output(arguments, render_result, &(shown_result){.result = &result});
    result_destroy(&result);
    return written;
}

static int check(const cli_arguments *arguments, const cli_workload_request *request,
                 const erg_benchmark_options *options) {
    if (arguments->operand_count > 1)
        return cli_usage_error("unexpected '%s': a kernel's arguments go after --arg",
                               arguments->operands[1]);
    if (options->max_seconds <= DBL_MIN)
        return cli_usage_error("--max-time must be above 0");
    if (options->min_seconds > options->max_seconds)
        return cli_usage_error("--min-time is longer than --max-time");
    if ((request->work > 0) != (request->unit && *request->unit))
        return cli_usage_error("--work and --unit go together, as in --work 4096 --unit token");
    int status = cli_workload_request_check(request);
    return status ? status : cli_output_check(arguments);
}

static cli_arguments read_arguments(int argc, char **argv, cli_workload_request *request,
                                    erg_benchmark_options *timing) {
    const cli_option options[] = {
        {"builtin", 0, "NAME copy fma", "copy (bound by memory) or fma (by arithmetic)",
         cli_parse_string, &request->builtin},
        {"scale", 0, "FACTOR", "multiply a built-in kernel's work (default: 1)", cli_parse_positive,
         &request->scale},
        {"kernel", 'k', "NAME", "which of the file's kernels (default: its only one)",
         cli_parse_string, &request->kernel},
        {"grid", 0, "X[,Y[,Z]]", "blocks (work-groups) in a launch", cli_parse_dimensions,
         request->range.grid},
        {"block", 0, "X[,Y[,Z]]", "threads (work-items) in a block", cli_parse_dimensions,
         request->range.block},
        {"arg", 'a', "ARGUMENT", "the kernel's next argument", cli_parse_arg, &request->arguments},
        cli_constant_option(&request->constants),
        cli_source_options(&request->compiler),
        {"framework", 0, "NAME cuda opencl level-zero",
         "cuda, opencl or level-zero (default: by the language)", cli_parse_framework,
         &request->framework},
        {"flops", 0, "N", "operations in a launch, to show FLOP/J", cli_parse_amount,
         &request->flops},
        {"bytes", 0, "BYTES", "what a launch moves, to show B/J", cli_parse_amount,
         &request->bytes},
        {"work", 0, "N", "units of work in a launch, to show and compare joules per unit",
         cli_parse_amount, &request->work},
        {"unit", 0, "NAME", "what --work counts, such as token", cli_parse_string, &request->unit},
        {"label", 0, "TEXT", "a name for the result", cli_parse_string, &request->label},
        {"precision", 0, "SHARE", "stop at this relative error (default: 1%)", cli_parse_fraction,
         &timing->precision},
        {"min-time", 0, "TIME", "measure for at least this long", parse_time, &timing->min_seconds},
        {"max-time", 0, "TIME", "measure for at most this long (default: 10s)", parse_time,
         &timing->max_seconds},
        {"warmup", 0, "TIME", "run first for this long (default: until the sensor settles)",
         parse_time, &timing->warmup_seconds},
        {0}};
    cli_arguments arguments = cli_parse_arguments(&cli_bench_command, options, argc, argv);
    request->file = arguments.operands[0];
    request->device = arguments.device;
    if (timing->max_seconds == 0)
        timing->max_seconds = fmax(DEFAULT_MAX_SECONDS, timing->min_seconds);
    return arguments;
}

static int bench(int argc, char **argv) {
    cli_workload_request request = {0};
    erg_benchmark_options options = ERG_INIT(erg_benchmark_options);
    options.progress = show_progress;
    cli_arguments arguments = read_arguments(argc, argv, &request, &options);
    int status = check(&arguments, &request, &options);
    if (status != CLI_EXIT_OK)
        return status;
    cli_workload workload;
    status = cli_workload_create(&request, &workload);
    if (status == CLI_EXIT_OK)
        status = measure(&arguments, &request, &workload, &options);
    cli_workload_destroy(&workload);
    return status;
}

const cli_command cli_bench_command = {
    .name = "bench",
    .summary = "energy per launch of one kernel",
    .usage = "[OPTIONS] (FILE | --builtin NAME)",
    .details =
        "Launches a kernel in a loop until its energy per launch is known well enough.\n"
        "FILE ends in .cu, .cl, .ptx, .cubin, .fatbin or .spv. Give its arguments in order:\n"
        "\n"
        "  --arg 'f32[1M]=random'    a buffer of random values; random:N keeps them below N\n"
        "  --arg 'f32[1M]=0'         a buffer of one value\n"
        "  --arg 'f32[1M]=x.npy'     a buffer from NumPy's file\n"
        "  --arg i32=1024            a scalar: i8 to i64, u8 to u64, f16, bf16, f32 or f64\n"
        "  --arg '{f32=2,i32=0}'     a struct\n"
        "  --arg 'local[4096]'       bytes of local memory; for CUDA's shared memory, last\n",
    .more_formats = FORMAT_PROM,
    .run = bench,
};
