/* Reads a recording, which may come from anyone. The first failure is kept, and every cursor then
 * finds no more rows. */
#ifndef STORE_RECORDING_H
#define STORE_RECORDING_H

#include "store/summary.h"

typedef struct recording_reader recording_reader;

/* Sees the file as it is now, even if it is still being written. */
recording_reader *recording_open(const char *path);

/* Ends its cursors too. NULL, or the cause of a failure, which the caller frees. */
char *recording_close(recording_reader *reader);

/* NULL for NULL; else "cannot read PATH: FAILURE", in place of `failure`. */
char *recording_blame(const char *path, char *failure);

void recording_fail(recording_reader *reader, const char *format, ...) PRINTF_LIKE(2);
bool recording_has_failed(const recording_reader *reader);

/* Of a call that analyses the recording. False once the reader has failed. */
bool recording_check(recording_reader *reader, erg_status status);

#endif
