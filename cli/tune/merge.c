#include "tune/merge.h"

#include "core/message.h"
#include "core/output.h"
#include "render/tuning.h"
#include "store/shards.h"
#include "store/tuning.h"

int cli_tune_merge(const cli_arguments *arguments) {
    if (arguments->device)
        return cli_usage_error("--device is for recordings: leave out the other shards instead");
    json_t *shards = json_array(), *merged = NULL;
    int status = cli_output_check(arguments);
    for (int i = 0; i < arguments->operand_count && status == CLI_EXIT_OK; i++) {
        const char *path = arguments->operands[i];
        status = cli_check(tuning_read_shard(path, shards));
        if (status == CLI_EXIT_OK && arguments->operand_count > 1 &&
            tuning_is_merged(json_array_get(shards, (size_t)i)))
            status = cli_fail("%s is already merged: give it alone, or only the shards", path);
    }
    if (status == CLI_EXIT_OK)
        status = cli_check(shards_merge(shards, &merged));
    json_decref(shards);
    return status ? status : cli_output_write(arguments, &tuning_views, merged);
}
