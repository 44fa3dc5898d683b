/* The parts of `gpuerg occupancy`. Those that return an int return an exit status. */
#ifndef CLI_OCCUPANCY_OCCUPANCY_H
#define CLI_OCCUPANCY_OCCUPANCY_H

#include "common/file.h"
#include "core/arguments.h"
#include "core/output.h"
#include "core/source.h"
#include "render/occupancy_plot.h"
#include "store/fatbin.h"

#include <gpuerg/gpuerg.h>

/* The command line. A number that was not given is -1, or NaN. */
typedef struct {
    const char *architecture;
    const char *device;
    const char *path;
    const char *kernel;
    cli_list limits;
    cli_compiler_options compiler;
    int units;
    erg_kernel_demand demand; /* of these, only `registers` and `barriers` start at -1 */
    double peak_gigabytes_per_second;
    erg_memory_traffic traffic;
    bool plot;
} cli_occupancy_request;

/* The GPU that the command line names, or else `architecture` unless that is "", or else the
 * default device. */
int cli_occupancy_gpu(const cli_occupancy_request *request, const char *architecture,
                      erg_gpu_spec *spec);

/* The device that --device selects, or the default one. */
int cli_occupancy_device(const cli_occupancy_request *request, erg_device **device);

/* Adds a result to `result`'s "kernels" for each of the file's kernels that the request selects. */
int cli_occupancy_of_file(const cli_occupancy_request *request, json_t *result);

/* The same for the cubins that suit the GPU best. `file` holds them, or is NULL. */
int cli_occupancy_add_cubins(const cli_occupancy_request *request, const cubin_list *list,
                             const mapped_file *file, json_t *result);

/* With `any_target`, also those that were built for another GPU than the one asked about. */
int cli_occupancy_add_listing(const cli_occupancy_request *request, const erg_listing *listing,
                              bool any_target, json_t *result);

/* Drops the unlinked kernels that are also there linked, and warns of the others. */
void cli_occupancy_settle_unlinked(json_t *result);

/* The command line's registers and barriers replace the kernel's, and its shared memory adds. */
int cli_occupancy_add_kernel(const cli_occupancy_request *request, const erg_gpu_spec *spec,
                             const erg_listed_kernel *kernel, json_t *result);

/* Fills `entry` with one kernel's result. Warnings go to `result`. */
int cli_occupancy_analyse(const cli_occupancy_request *request, const erg_gpu_spec *spec,
                          erg_kernel_demand demand, json_t *entry, json_t *result);

#endif
