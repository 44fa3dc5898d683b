/* A program cannot make the recorder write more than a reader takes, or keep any number of names.
 */
#include "support/test.h"

#include "common/limits.h"
#include "run/tracer.h"

#include <stdlib.h>
#include <unistd.h>

static void kernels_past_the_limit_count_as_one(void **state) {
    char folder[] = "/tmp/gpuerg-tracer-XXXXXX", path[sizeof folder + sizeof "/run.db"];
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/run.db", folder);
    run_summary summary = summary_create();
    summary_add_device(&summary)->identity.kind = ERG_DEVICE_GPU;
    cli_tracer tracer = {.summary = &summary, .kernel_count = LIMIT_KERNELS - 3};
    assert_null(writer_create(path, &tracer.writer));
    cli_sender sender = {0};
    for (uint32_t i = 1; i <= 10; i++) {
        cli_record record = {.fixed.kernel = {.work = {.start = i, .end = i + 1}, .grid = {i}}};
        record.fixed.record.kind = ERG_CHANNEL_KERNEL;
        cli_tracer_take(&tracer, &record, &sender);
        assert_int_equal(warnings_find(summary.metadata.warnings, "kernels_merged") != NULL, i > 2);
    }
    assert_int_equal(tracer.kernel_count, LIMIT_KERNELS);
    assert_int_equal(tracer.skipped + tracer.unmeasured, 0);
    assert_null(writer_failure(tracer.writer));
    writer_discard(tracer.writer);
    cli_tracer_free(&tracer);
    free(sender.traced_until);
    summary_destroy(&summary);
    rmdir(folder);
}

static void names_past_the_limit_are_not_kept(void **state) {
    cli_tracer tracer = {0};
    cli_sender sender = {0};
    cli_record record = {.fixed.record.kind = ERG_CHANNEL_NAME, .texts = {"name"}};
    for (record.fixed.name.id = 0; record.fixed.name.id < 2 * LIMIT_SENDER_NAMES;
         record.fixed.name.id += 1 << 16)
        cli_tracer_take(&tracer, &record, &sender);
    assert_int_equal(sender.name_count, LIMIT_SENDER_NAMES);
    for (size_t i = 0; i < sender.name_count; i++)
        free(sender.names[i].text);
    free(sender.names);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_past_the_limit_count_as_one),
        cmocka_unit_test(names_past_the_limit_are_not_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
