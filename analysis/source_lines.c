#include "analysis/source_lines.h"

#include "analysis/stack.h"
#include "common/file.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_FILE_MEBIBYTES = 4, LINE_BYTES = 200, SHOWN_STRING_BYTES = 12 };

/* A long string may be a token or a password. */
static char *without_long_strings(const char *line) {
    text_buffer kept;
    text_buffer_open(&kept);
    while (*line) {
        if (*line != '"' && *line != '\'') {
            fputc(*line == '\t' ? ' ' : *line, kept.stream);
            line++;
            continue;
        }
        const char *end = line + 1;
        while (*end && *end != *line)
            end += 1 + (end[0] == '\\' && end[1]);
        if (end - line - 1 > SHOWN_STRING_BYTES)
            fprintf(kept.stream, "%c…%.1s", *line, end);
        else
            fprintf(kept.stream, "%.*s%.1s", (int)(end - line), line, end);
        line = end + (*end != '\0');
    }
    return text_buffer_close(&kept);
}

static void print_source(FILE *stream, const stack_frame *frame, double unix_seconds) {
    struct stat status;
    if (frame->is_library || frame->line <= 0 || *frame->file != '/' ||
        stat(frame->file, &status) != 0 || !S_ISREG(status.st_mode) ||
        !((double)status.st_mtim.tv_sec + 1e-9 * (double)status.st_mtim.tv_nsec <= unix_seconds))
        return;
    char *text = NULL;
    size_t bytes;
    free(file_read_text(frame->file, MOST_FILE_MEBIBYTES, &text, &bytes));
    if (!text)
        return;
    char *line = text;
    for (int64_t number = 1; number < frame->line && *line; number++) {
        line += strcspn(line, "\r\n");
        line += *line == '\r';
        line += *line == '\n';
    }
    line[strcspn(line, "\r\n")] = '\0';
    char *safe = without_long_strings(line + strspn(line, " \t"));
    char *cut = text_cut_short(safe, LINE_BYTES);
    fprintf(stream, "\t%s", cut);
    free(cut);
    free(safe);
    free(text);
}

char *stack_add_source_lines(const char *stack, double unix_seconds) {
    call_stack parsed = stack_parse(stack);
    const stack_frame *inner = stack_user_frame(parsed, "");
    /* In native code, that one may prove to be the kernel's own stub. */
    const stack_frame *caller = inner ? stack_user_frame(parsed, inner->function) : NULL;
    text_buffer whole;
    text_buffer_open(&whole);
    for (size_t i = 0; i < parsed.count; i++) {
        size_t length = strcspn(stack, "\n");
        fprintf(whole.stream, "%s%.*s", i ? "\n" : "", (int)length, stack);
        if (inner && (&parsed.frames[i] == inner || (caller && &parsed.frames[i] == caller)))
            print_source(whole.stream, &parsed.frames[i], unix_seconds);
        stack += length + (stack[length] != '\0');
    }
    return text_buffer_close(&whole);
}
