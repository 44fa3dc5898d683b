#include "core/output.h"

#include "render/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *path_of(const cli_arguments *arguments) {
    if (arguments->output)
        return arguments->output;
    return arguments->command->wraps_program ? "/dev/stderr" : "-";
}

int cli_output_check(const cli_arguments *arguments) {
    if (arguments->format == FORMAT_PPROF && isatty(cli_destination_descriptor(path_of(arguments))))
        return cli_usage_error("pprof's format is binary; give -o FILE");
    if (!arguments->output)
        return CLI_EXIT_OK;
    if (cli_destination_descriptor(arguments->output) < 0)
        for (int i = 0; i < arguments->operand_count; i++)
            if (cli_is_same_file(arguments->output, arguments->operands[i]))
                return cli_fail("will not write the result over '%s': it is also an input",
                                arguments->output);
    int status = cli_destination_check(arguments->output);
    /* Whoever takes -o for --record would find no recording after the run. */
    const char *extension = strrchr(arguments->output, '.');
    if (status == CLI_EXIT_OK && extension && strcmp(extension, ".db") == 0)
        return cli_fail("will not write the result to '%s': that is a name for a recording, which "
                        "`gpuerg run --record FILE` makes",
                        arguments->output);
    return status;
}

typedef struct {
    renderer render;
    output_format format;
    const void *subject;
} rendering;

static bool print_rendering(FILE *stream, void *user) {
    const rendering *self = user;
    return self->render(stream, self->format, self->subject);
}

/* Only an export is streamed. Anything else is whole before a file is touched. */
static int write_to(const char *path, rendering what) {
    terminal_style_for(cli_destination_descriptor(path));
    if (what.format & EXPORT_FORMATS)
        return cli_destination_print(path, print_rendering, &what);
    text_buffer buffer;
    text_buffer_open(&buffer);
    print_rendering(buffer.stream, &what);
    char *bytes = text_buffer_close(&buffer);
    int status = cli_destination_write(path, bytes, buffer.length);
    free(bytes);
    return status;
}

int cli_output(const cli_arguments *arguments, renderer render, const void *subject) {
    terminal_progress_clear();
    const char *path = path_of(arguments);
    output_format format = arguments->format;
    int status = write_to(path, (rendering){render, format, subject});
    /* A measurement may have taken days, so a file that fails at the end does not lose it. */
    bool is_rescued =
        status != CLI_EXIT_OK && (format & EXPORT_FORMATS ? arguments->command->wraps_program
                                                          : cli_destination_descriptor(path) < 0);
    if (is_rescued) {
        output_format plain = format & EXPORT_FORMATS ? FORMAT_JSON
                              : format == FORMAT_HTML ? FORMAT_TEXT
                                                      : format;
        write_to("/dev/stderr", (rendering){render, plain, subject});
    }
    /* These have no place for the warnings' messages. */
    if ((format & (FORMAT_CSV | FORMAT_T4 | FORMAT_PROM) ||
         (format & EXPORT_FORMATS && !is_rescued)) &&
        cli_destination_descriptor(path) != STDERR_FILENO) {
        terminal_style_for(STDERR_FILENO);
        render(stderr, FORMAT_WARNINGS, subject);
    }
    return status;
}
