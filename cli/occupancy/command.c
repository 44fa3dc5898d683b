#include "commands.h"
#include "occupancy/occupancy.h"
#include "render/occupancy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *parse_whole_share(const char *text, void *target) {
    bool fits =
        !cli_parse_share(strcmp(text, "1") == 0 ? "100%" : text, target) && *(double *)target <= 1;
    return fits ? NULL : "a share from 0 to 100%, written as 50% or 0.5";
}

static const char *parse_carveout(const char *text, void *target) {
    erg_kernel_demand *demand = target;
    double share;
    const char *expected = parse_whole_share(text, &share);
    demand->has_carveout = true;
    demand->carveout_percent = expected ? 0 : (int)lround(100 * share);
    return expected;
}

/* A bare number is seconds, as everywhere, so one that was meant as nanoseconds is refused. */
static const char *parse_latency(const char *text, void *target) {
    bool fits =
        !cli_parse_duration(text, target) && *(double *)target > 0 && *(double *)target <= 1e-3;
    return fits ? NULL : "a duration above 0 and up to 1ms, such as 380ns";
}

static cli_arguments parse(cli_occupancy_request *request, int argc, char **argv) {
    erg_kernel_demand *demand = &request->query.demand;
    erg_memory_traffic *traffic = &request->query.traffic;
    const cli_option options[] = {
        {"arch", 0, "NAME", "sm_50 to sm_121, gfx90a, gfx942, gfx1100, gfx1201, xe-hpc, ...",
         cli_parse_string, &request->architecture},
        {"units", 0, "N", "the GPU's SMs, compute units or Xe-cores", cli_parse_positive_int,
         &request->units},
        {"limit", 0, "KEY=N", "change one of the GPU's limits; may be repeated", cli_parse_list,
         &request->limits},
        {"block", 0, "N", "threads per block (default: the best size)", cli_parse_positive_int,
         &demand->threads_per_block},
        {"regs", 0, "N", "registers per thread (VGPRs on AMD)", cli_parse_int, &demand->registers},
        {"smem", 0, "BYTES", "shared memory per block, on top of FILE's", cli_parse_size,
         &demand->shared_bytes},
        {"smem-per-thread", 0, "BYTES", "more shared memory for each thread", cli_parse_size,
         &demand->shared_bytes_per_thread},
        {"barriers", 0, "N", "barriers that a block uses", cli_parse_int, &demand->barriers},
        {"carveout", 0, "SHARE", "NVIDIA: the preferred share of shared memory", parse_carveout,
         demand},
        {"no-opt-in", 0, NULL, "NVIDIA: keep the default limit of 48 KiB per block", cli_parse_flag,
         &demand->without_opt_in},
        {"agprs", 0, "N", "AMD: accumulation registers", cli_parse_int,
         &demand->accumulation_registers},
        {"sgprs", 0, "N", "AMD: scalar registers", cli_parse_int, &demand->scalar_registers},
        {"warp-size", 0, "N", "the wave or sub-group size, where there is a choice",
         cli_parse_positive_int, &demand->warp_size},
        {"kernel", 'k', "NAME", "only this kernel of FILE, such as 'gemm<float, 128>'",
         cli_parse_string, &request->kernel},
        cli_source_options(&request->compiler),
        {"plot", 0, NULL, "plot against block size, registers and shared memory", cli_parse_flag,
         &request->plot},
        {"peak", 0, "GB/S", "estimate bandwidth, given this peak", cli_parse_positive,
         &traffic->peak_bytes_per_second},
        {"intensity", 0, "SHARE", "of its time that a thread waits for memory (default: 100%)",
         parse_whole_share, &traffic->intensity},
        {"latency", 0, "TIME", "memory latency (default: 380ns)", parse_latency,
         &traffic->latency_seconds},
        {"bytes-per-thread", 0, "BYTES", "read and written per wait for memory (default: 8)",
         cli_parse_amount, &traffic->bytes_per_thread},
        {0}};
    cli_arguments arguments = cli_parse_arguments(&cli_occupancy_command, options, argc, argv);
    traffic->peak_bytes_per_second *= 1e9;
    request->query.has_own_limits = request->limits.count > 0;
    request->device = arguments.device;
    request->path = arguments.operands[0];
    request->plot |= arguments.format == FORMAT_HTML;
    return arguments;
}

static int check_usage(const cli_occupancy_request *request, const cli_arguments *arguments) {
    const erg_memory_traffic *traffic = &request->query.traffic;
    if (arguments->operand_count > 1)
        return cli_usage_error("expected one file, not %d", arguments->operand_count);
    if (request->architecture && request->device)
        return cli_usage_error("give --arch or --device, not both");
    if (!request->path && (request->kernel || cli_compiler_option_count(&request->compiler)))
        return cli_usage_error("--kernel, -D and -X need a file");
    if (!request->path && request->query.demand.registers < 0)
        return cli_usage_error("give --regs N, or a file to read the kernel's resources from");
    if (isnan(traffic->peak_bytes_per_second) &&
        !(isnan(traffic->intensity) && isnan(traffic->latency_seconds) &&
          isnan(traffic->bytes_per_thread)))
        return cli_usage_error("a bandwidth estimate needs --peak");
    return cli_output_check(arguments);
}

static int analyse(const cli_occupancy_request *request, occupancy_result *result) {
    if (request->path)
        return cli_occupancy_of_file(request, result);
    erg_gpu_spec spec;
    int status = cli_occupancy_gpu(request, "", &spec);
    return status ? status : cli_occupancy_add_kernel(request, &spec, NULL, result);
}

static int run(int argc, char **argv) {
    cli_occupancy_request request = {
        .units = -1,
        .query.demand = {.size = sizeof(erg_kernel_demand), .registers = -1, .barriers = -1},
        .query.traffic = {.size = sizeof(erg_memory_traffic),
                          .peak_bytes_per_second = NAN,
                          .latency_seconds = NAN,
                          .bytes_per_thread = NAN,
                          .intensity = NAN},
    };
    cli_arguments arguments = parse(&request, argc, argv);
    occupancy_result result = {.is_of_file = request.path != NULL, .shows_curves = request.plot};
    int status = check_usage(&request, &arguments);
    if (status == CLI_EXIT_OK)
        status = analyse(&request, &result);
    if (status == CLI_EXIT_OK)
        status = cli_output(&arguments, render_occupancy, &result);
    free(result.kernels);
    return status;
}

const cli_command cli_occupancy_command = {
    .name = "occupancy",
    .summary = "how many of a kernel's blocks fit, and what stops more",
    .usage = "[OPTIONS] [FILE]",
    .details =
        "Shows how many of a kernel's blocks fit on one unit of a GPU, every limit that stops\n"
        "more, and what would lift it. With --arch it needs no GPU.\n\n"
        "The kernel's resources come from --regs and --smem, or from FILE: CUDA source, a cubin,\n"
        "fatbin, object, library or program, or the output of `nvcc -Xptxas -v` (- is standard\n"
        "input). PTX and OpenCL C are loaded on a device.\n\n"
        "  gpuerg occupancy --arch sm_90 --regs 33 --block 128 --plot\n"
        "  nvcc -c -Xptxas -v kernels.cu 2>&1 | gpuerg occupancy -\n",
    .more_formats = FORMAT_HTML,
    .run = run,
};
