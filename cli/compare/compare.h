/* `gpuerg compare`. */
#ifndef CLI_COMPARE_COMPARE_H
#define CLI_COMPARE_COMPARE_H

#include "core/output.h"

/* Of a JSON result or a recording. NULL after printing the cause of a failure. */
json_t *cli_load_result(const char *path);

/* Of two results whose energy is known. `max_increase` is a share, or NaN. */
json_t *cli_compare_results(json_t *const results[2], char *const paths[2], double max_increase);

extern const json_views cli_compare_views;

#endif
