#include "run/withheld.h"

#include <math.h>

void cli_withheld_clear(cli_withheld *self, recording_writer *writer) {
    if (self->is_awaited)
        writer_remove_launch(writer, self->awaited_start, self->kernel, 0);
    self->is_awaited = false;
}

void cli_withheld_write(cli_withheld *self, recording_writer *writer, int64_t kernel, double start,
                        double end, bool is_lost) {
    /* Another process may be awaited from earlier on. */
    if (self->is_awaited && !is_lost)
        start = fmin(start, self->awaited_start);
    start = fmax(start, self->lost_until);
    cli_withheld_clear(self, writer);
    if (!(start < end) ||
        !writer_add_launch(writer,
                           &(recorded_launch){.start = start, .end = end, .kernel = kernel}))
        return;
    *self = (cli_withheld){is_lost ? end : self->lost_until, !is_lost, start, kernel};
}
