/* The parts of `gpuerg occupancy`. Those that return an int return an exit status. */
#ifndef CLI_OCCUPANCY_OCCUPANCY_H
#define CLI_OCCUPANCY_OCCUPANCY_H

#include "analysis/occupancy.h"
#include "common/file.h"
#include "core/arguments.h"
#include "core/output.h"
#include "core/source.h"
#include "store/fatbin.h"

#include <gpuerg/gpuerg.h>

/* The command line. */
typedef struct {
    const char *architecture;
    const char *device;
    const char *path;
    const char *kernel;
    text_list limits;
    cli_compiler_options compiler;
    int units; /* or -1 */
    occupancy_query query;
    bool plot;
} cli_occupancy_request;

/* The GPU that the command line names, or else `architecture` unless that is "", or else the
 * default device. */
int cli_occupancy_gpu(const cli_occupancy_request *request, const char *architecture,
                      erg_gpu_spec *spec);

/* The device that --device selects, or the default one. */
int cli_occupancy_device(const cli_occupancy_request *request, erg_device **device);

/* Adds each of the file's kernels that the request selects. */
int cli_occupancy_of_file(const cli_occupancy_request *request, occupancy_result *result);

/* The same for the cubins that suit the GPU best. `file` holds them, or is NULL. */
int cli_occupancy_add_cubins(const cli_occupancy_request *request, const cubin_list *list,
                             const mapped_file *file, occupancy_result *result);

/* With `any_target`, also those that were built for another GPU than the one asked about. */
int cli_occupancy_add_listing(const cli_occupancy_request *request, const erg_listing *listing,
                              bool any_target, occupancy_result *result);

/* Without `kernel`, the command line gives all its resources. */
int cli_occupancy_add_kernel(const cli_occupancy_request *request, const erg_gpu_spec *spec,
                             const erg_listed_kernel *kernel, occupancy_result *result);

#endif
