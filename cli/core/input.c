#include "core/input.h"

#include "core/message.h"

char *cli_read_file(const char *path, int most_mebibytes, size_t *bytes) {
    char *text;
    cli_check(file_read(path, most_mebibytes, &text, bytes));
    return text;
}
