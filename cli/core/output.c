#include "core/output.h"

#include "common/json.h"
#include "common/text.h"
#include "html/html.h"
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

void render_warnings(FILE *stream, const json_t *result) {
    const json_t *warnings = json_object_get(result, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        terminal_print(stream, STYLE_YELLOW, "Warning:");
        terminal_print(stream, STYLE_PLAIN, " %s\n",
                       json_get_string(json_array_get(warnings, i), "message"));
    }
}

static void render(FILE *stream, output_format format, const json_views *views,
                   const json_t *result) {
    switch (format) {
    default:
        views->text(stream, result);
        if (json_array_size(json_object_get(result, "warnings")) > 0)
            fputc('\n', stream);
        render_warnings(stream, result);
        break;
    case FORMAT_MARKDOWN: views->markdown(stream, result); break;
    case FORMAT_JSON:
        json_dumpf(result, stream, JSON_INDENT(2) | JSON_ENSURE_ASCII | RESULT_JSON_PRECISION);
        fputc('\n', stream);
        break;
    case FORMAT_CSV: views->csv(stream, result); break;
    case FORMAT_HTML: cli_html_print(stream, result); break;
    }
}

/* Puts the warnings after the figures that they are about. */
static void move_warnings_last(json_t *result) {
    json_t *warnings = json_incref(json_object_get(result, "warnings"));
    json_object_del(result, "warnings");
    json_object_set_new(result, "warnings", warnings);
}

static int write_to(const char *path, output_format format, const json_views *views,
                    const json_t *result) {
    text_buffer buffer;
    text_buffer_open(&buffer);
    int descriptor = cli_destination_descriptor(path);
    terminal_style_for(descriptor);
    render(buffer.stream, format, views, result);
    char *bytes = text_buffer_close(&buffer);
    int status = cli_destination_write(path, bytes, buffer.length);
    free(bytes);
    /* CSV has no place for their messages. */
    if (format == FORMAT_CSV && descriptor != STDERR_FILENO) {
        terminal_style_for(STDERR_FILENO);
        render_warnings(stderr, result);
    }
    return status;
}

int cli_output_write(const cli_arguments *arguments, const json_views *views, json_t *result) {
    terminal_progress_clear();
    move_warnings_last(result);
    const char *path = path_of(arguments);
    int status = write_to(path, arguments->format, views, result);
    /* A measurement may have taken days, so a file that fails at the end does not lose it. */
    if (status != CLI_EXIT_OK && cli_destination_descriptor(path) < 0)
        write_to("/dev/stderr", arguments->format == FORMAT_HTML ? FORMAT_TEXT : arguments->format,
                 views, result);
    json_decref(result);
    return status;
}

int cli_output_export(const cli_arguments *arguments, cli_printer print, void *user,
                      json_t *result) {
    const char *path = path_of(arguments);
    int status = cli_destination_print(path, print, user);
    /* As above, the figures outlive a file that fails. */
    if (status != CLI_EXIT_OK && arguments->command->wraps_program)
        write_to("/dev/stderr", FORMAT_JSON, NULL, result);
    else if (cli_destination_descriptor(path) != STDERR_FILENO) {
        terminal_style_for(STDERR_FILENO);
        render_warnings(stderr, result);
    }
    json_decref(result);
    return status;
}
