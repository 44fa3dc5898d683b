/* spell_worker fma|copy|few: runs a built-in kernel in batches, each of which is a region. `few` is
 * fma on 32 blocks, and so draws little.
 *
 * It prints its id, and answers each line "SECONDS" of standard input with "BATCHES START END". */
#include "workload.h"

#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
    if (argc != 2)
        return EXIT_FAILURE;
    erg_device *device = NULL;
    check(erg_device_default(&device));
    bool is_few = strcmp(argv[1], "few") == 0;
    workload work = workload_create(device, is_few ? "fma" : argv[1]);
    if (is_few)
        work.range.grid[0] = work.range.grid[0] > 32 ? 32 : 1;
    workload_run(&work, 0);
    printf("%d\n", (int)getpid());
    for (char line[64]; fflush(stdout) == 0 && fgets(line, sizeof line, stdin);) {
        double start = erg_now(), end = start + strtod(line, NULL);
        long batches = 0;
        for (; erg_now() < end; batches++) {
            erg_span *span = NULL;
            check(erg_region_begin(device, "batch", &span));
            workload_run(&work, 0);
            check(erg_region_end(span));
            erg_span_release(span);
        }
        printf("%ld %.6f %.6f\n", batches, start, erg_now());
    }
    workload_destroy(&work);
    erg_device_release(device);
    return EXIT_SUCCESS;
}
