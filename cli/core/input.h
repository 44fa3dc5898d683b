/* Reads a file that the command line names. */
#ifndef CLI_CORE_INPUT_H
#define CLI_CORE_INPUT_H

#include "common/file.h"

/* The text of file_read(), or NULL after printing the cause. */
char *cli_read_file(const char *path, int most_mebibytes, size_t *bytes);

#endif
