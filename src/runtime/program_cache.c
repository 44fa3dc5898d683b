/* An entry is a checksum, the whole key and the binary. The key's hash names its file. */
#include "runtime/program_cache.h"

#include "base/files.h"
#include "base/hash.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef uint64_t checksum;

static bool follows(const char *start, const char *position, const char *word) {
    size_t length = strlen(word);
    return (size_t)(position - start) >= length && memcmp(position - length, word, length) == 0;
}

/* Only CUDA's `#include <name>` is sure to find a file that belongs to the compiler. */
static bool includes_other_files(const erg_program_source *source) {
    static const char word[] = "include";
    const char *code = source->code;
    for (const char *found = strstr(code, word); found; found = strstr(found + 1, word)) {
        const char *before = found;
        while (before > code && strchr(" \t\r\n\\", before[-1]))
            before--;
        if (!follows(code, before, "#") && !follows(code, before, "*/") &&
            !follows(code, found, "__has_"))
            continue;
        const char *name = found + strlen(word);
        name += strspn(name, " \t");
        if (source->language != ERG_LANGUAGE_CUDA || name[0] != '<' || name[1] == '/' ||
            name[1] == '.')
            return true;
    }
    return false;
}

/* The key cannot tell when such a file changes. */
static bool may_read_other_files(const erg_program_source *source) {
    bool has_include = strstr(source->code, "include");
    for (size_t i = 0; i < source->option_count; i++)
        if (strstr(source->options[i], "-include") ||
            (has_include && strstr(source->options[i], "-I")))
            return true;
    return includes_other_files(source);
}

static void add_field(ergi_text *key, const char *field) {
    ergi_text_add(key, "%zu:%s\n", strlen(field), field);
}

static void write_key(const erg_context *context, const erg_program_source *source,
                      const char *compiler, ergi_text *key) {
    const ergi_compute_device *view = context->view;
    ergi_text_add(key, "gpuerg %s, language %d, %zu options\n", erg_version(),
                  (int)source->language, source->option_count);
    add_field(key, view->id.name);
    add_field(key, view->info.compute_capability);
    add_field(key, view->id.driver_version);
    add_field(key, compiler);
    add_field(key, source->name);
    for (size_t i = 0; i < source->option_count; i++)
        add_field(key, source->options[i]);
    add_field(key, source->code);
}

/* From malloc(); NULL for a program that cannot be cached. */
static char *make_key(const erg_context *context, const erg_program_source *source,
                      char path[PATH_MAX]) {
    char compiler[PATH_MAX + 256];
    ergi_text description = ergi_text_start(compiler, sizeof compiler);
    if (source->skip_cache || !context->ops->describe_compiler || may_read_other_files(source) ||
        context->ops->describe_compiler(context->handle, &description) != ERG_OK)
        return NULL;
    ergi_text measured = ergi_text_start(NULL, 0);
    write_key(context, source, compiler, &measured);
    char *key = malloc(measured.length + 1);
    if (!key)
        return NULL;
    ergi_text text = ergi_text_start(key, measured.length + 1);
    write_key(context, source, compiler, &text);
    char name[64];
    snprintf(name, sizeof name, "programs/%016" PRIx64,
             ergi_hash(ERGI_HASH_START, key, text.length));
    if (ergi_cache_path(name, path) == ERG_OK)
        return key;
    free(key);
    return NULL;
}

static checksum checksum_of(const char *entry, size_t bytes) {
    return ergi_hash(ERGI_HASH_START, entry + sizeof(checksum), bytes - sizeof(checksum));
}

static bool is_valid(const char *entry, size_t bytes, const char *key) {
    if (bytes <= sizeof(checksum) + strlen(key))
        return false;
    checksum sum = checksum_of(entry, bytes);
    return memcmp(entry, &sum, sizeof sum) == 0 &&
           memcmp(entry + sizeof sum, key, strlen(key)) == 0;
}

static bool restore(erg_context *context, const erg_program_source *source, const char *path,
                    const char *key, void **program) {
    char *entry;
    size_t bytes;
    if (ergi_file_read(path, &entry, &bytes) != ERG_OK)
        return false;
    bool restored = false;
    if (is_valid(entry, bytes, key)) {
        /* Moved to the front with its NUL, since drivers expect it to be aligned. */
        size_t skipped = sizeof(checksum) + strlen(key);
        ergi_binary binary = {memmove(entry, entry + skipped, bytes - skipped + 1),
                              bytes - skipped};
        restored =
            context->ops->program_restore(context->handle, source, &binary, program) == ERG_OK;
    }
    free(entry);
    return restored;
}

static void store(const char *path, const char *key, const ergi_binary *binary) {
    size_t bytes = sizeof(checksum) + strlen(key) + binary->size;
    char *entry = malloc(bytes);
    if (!entry)
        return;
    memcpy(mempcpy(entry + sizeof(checksum), key, strlen(key)), binary->data, binary->size);
    checksum sum = checksum_of(entry, bytes);
    memcpy(entry, &sum, sizeof sum);
    ergi_file_replace(path, entry, bytes);
    free(entry);
}

erg_status ergi_program_cache_build(erg_context *context, const erg_program_source *source,
                                    void **program) {
    char path[PATH_MAX];
    char *key = make_key(context, source, path);
    erg_status status = ERG_OK;
    if (!key || !restore(context, source, path, key, program)) {
        ergi_binary binary = {0};
        status =
            context->ops->program_create(context->handle, source, program, key ? &binary : NULL);
        if (key && binary.data)
            store(path, key, &binary);
        free(binary.data);
    }
    free(key);
    return status;
}
