/* The program that the regression gate is tried on: launches of the built-in fma kernel.
 *
 *     fixed_work SCALE LAUNCHES
 *
 * It prints the seconds that the launches took. */
#include "check.h"

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: fixed_work SCALE LAUNCHES\n");
        return 2;
    }
    erg_device *device = NULL;
    erg_context *context = NULL;
    erg_queue *queue = NULL;
    erg_kernel *kernel = NULL;
    erg_builtin_launch launch = ERG_INIT(erg_builtin_launch);
    check(erg_device_default(&device));
    check(erg_context_create(device, ERG_FRAMEWORK_NONE, &context));
    check(erg_queue_create(context, &queue));
    check(erg_builtin_create(context, "fma", strtod(argv[1], NULL), &kernel, &launch));
    check(erg_queue_finish(queue));

    double start = erg_now();
    for (long left = strtol(argv[2], NULL, 10); left > 0; left--)
        check(erg_launch(queue, kernel, &launch.range));
    check(erg_queue_finish(queue));
    printf("%.9g\n", erg_now() - start);

    erg_kernel_destroy(kernel);
    erg_queue_destroy(queue);
    erg_context_destroy(context);
    erg_device_release(device);
    return 0;
}
