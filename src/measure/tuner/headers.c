/* No preprocessor runs, since each configuration may take other branches. Whatever a directive, an
 * option or a parameter's word could name counts, in each folder where it exists. */
#include "measure/tuner/headers.h"

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"

#include <stdlib.h>

typedef struct {
    const erg_program_source *source;
    ergi_headers *headers;
} scan;

static erg_status add_file(const scan *s, const char *folder, size_t folder_length,
                           const char *name, size_t length) {
    char path[PATH_MAX];
    folder_length = name[0] == '/' ? 0 : folder_length;
    snprintf(path, sizeof path, "%.*s%s%.*s", (int)folder_length, folder,
             folder_length && folder[folder_length - 1] != '/' ? "/" : "", (int)length, name);
    ergi_header header = {0};
    if (stat(path, &header.status) != 0 || !S_ISREG(header.status.st_mode))
        return ERG_OK;
    for (size_t i = 0; i < s->headers->count; i++)
        if (s->headers->items[i].status.st_ino == header.status.st_ino &&
            s->headers->items[i].status.st_dev == header.status.st_dev)
            return ERG_OK;
    header.path = strdup(path);
    header.name = strndup(name, length);
    if (header.path && header.name && ERGI_PUSH(s->headers, header))
        return ERG_OK;
    free(header.path);
    free(header.name);
    return ERGI_OUT_OF_MEMORY();
}

/* What follows the flag in that option, or else the next option. NULL for another flag. */
static const char *value_of(const erg_program_source *source, size_t i, const char *const *flags) {
    for (; *flags; flags++) {
        if (!ergi_starts_with(source->options[i], *flags))
            continue;
        const char *rest = source->options[i] + strlen(*flags);
        rest += strspn(rest, " =");
        return *rest || i + 1 == source->option_count ? rest : source->options[i + 1];
    }
    return NULL;
}

static size_t folder_length_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

static erg_status look_for(const scan *s, const char *includer, const char *name, size_t length) {
    static const char *const flags[] = {"-I", "--include-path", "-isystem", "-iquote", NULL};
    ERGI_TRY(add_file(s, includer, folder_length_of(includer), name, length));
    ERGI_TRY(add_file(s, s->source->name, folder_length_of(s->source->name), name, length));
    /* OpenCL's compilers look in the working folder too. */
    ERGI_TRY(add_file(s, "", 0, name, length));
    for (size_t i = 0; i < s->source->option_count; i++) {
        const char *folder = value_of(s->source, i, flags);
        if (folder)
            ERGI_TRY(add_file(s, folder, strlen(folder), name, length));
    }
    return ERG_OK;
}

static erg_status scan_names(const scan *s, const char *includer, const char *text,
                             const char *end) {
    for (; text < end; text++) {
        const char *close =
            *text == '"' || *text == '<'
                ? memchr(text + 1, *text == '<' ? '>' : '"', (size_t)(end - text - 1))
                : NULL;
        if (close) {
            ERGI_TRY(look_for(s, includer, text + 1, (size_t)(close - text - 1)));
            text = close;
        }
    }
    return ERG_OK;
}

static erg_status scan_code(const scan *s, const char *path, const char *code, size_t bytes) {
    for (const char *end = code + bytes; (code = memchr(code, '#', (size_t)(end - code)));) {
        const char *line_end = memchr(code, '\n', (size_t)(end - code));
        line_end = line_end ? line_end : end;
        size_t length = (size_t)(line_end - code);
        if (memmem(code, length, "include", strlen("include")) ||
            memmem(code, length, "define", strlen("define")))
            ERGI_TRY(scan_names(s, path, code, line_end));
        code = line_end;
    }
    return ERG_OK;
}

static erg_status scan_settings(const scan *s, const erg_tune_problem *problem) {
    static const char *const flags[] = {"-include", "--pre-include", NULL};
    const erg_program_source *source = s->source;
    for (size_t i = 0; i < source->option_count; i++) {
        const char *option = source->options[i], *file = value_of(source, i, flags);
        ERGI_TRY(file ? look_for(s, source->name, file, strlen(file))
                      : scan_names(s, source->name, option, option + strlen(option)));
    }
    for (size_t i = 0; problem->parameter_words && i < problem->parameter_count; i++) {
        const char *const *words = problem->parameter_words[i];
        for (size_t j = 0; words && j < problem->parameters[i].value_count; j++)
            ERGI_TRY(scan_names(s, source->name, words[j], words[j] + strlen(words[j])));
    }
    return ERG_OK;
}

erg_status ergi_headers_find(const erg_tune_problem *problem, const erg_program_source *source,
                             ergi_headers *headers) {
    const scan s = {source, headers};
    ERGI_TRY(scan_code(&s, source->name, source->code, source->code_bytes));
    ERGI_TRY(scan_settings(&s, problem));
    for (size_t i = 0; i < headers->count; i++) {
        char *code;
        size_t bytes;
        ERGI_TRY(ergi_file_read(headers->items[i].path, &code, &bytes));
        headers->items[i].hash = ergi_hash(ERGI_HASH_START, code, bytes);
        erg_status status = scan_code(&s, headers->items[i].path, code, bytes);
        free(code);
        ERGI_TRY(status);
    }
    return ERG_OK;
}

void ergi_headers_free(ergi_headers *headers) {
    for (size_t i = 0; i < headers->count; i++) {
        free(headers->items[i].path);
        free(headers->items[i].name);
    }
    free(headers->items);
}
