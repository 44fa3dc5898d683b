/* An entry is a checksum, the whole key and the binary. The key's hash names its file. */
#include "runtime/program_cache.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/image_notes.h"
#include "runtime/program_cache_trim.h"

#include <gpuerg_private.h>

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define FOLDER "programs"

/* A process trims the cache when it first adds to it, and again after every so many bytes. */
enum { MOST_CACHE_BYTES = 1 << 30, BYTES_BETWEEN_TRIMS = 32 << 20 };

typedef uint64_t checksum;

static bool follows(const char *start, const char *position, const char *word) {
    size_t length = strlen(word);
    return (size_t)(position - start) >= length && memcmp(position - length, word, length) == 0;
}

/* Only CUDA's `#include <name>` is sure to find a file that belongs to NVRTC, or that nvcc notes.
 */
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

void ergi_program_cache_target(const erg_context *context, ergi_cache_target *target) {
    char compiler[PATH_MAX + 256];
    ergi_text description = ergi_text_start(compiler, sizeof compiler);
    ergi_text text = ergi_text_start(target->text, sizeof target->text);
    target->text[0] = '\0';
    if (!context->ops->describe_compiler ||
        context->ops->describe_compiler(context->handle, &description) != ERG_OK)
        return;
    add_field(&text, context->view->id.name);
    add_field(&text, context->view->info.compute_capability);
    add_field(&text, context->view->id.driver_version);
    add_field(&text, compiler);
}

static void write_key(const ergi_cache_target *target, const erg_program_source *source,
                      ergi_text *key) {
    ergi_text_add(key, "gpuerg %s, language %d, %zu options\n%s", erg_version(),
                  (int)source->language, source->option_count, target->text);
    add_field(key, source->name);
    for (size_t i = 0; i < source->option_count; i++)
        add_field(key, source->options[i]);
    for (size_t i = 0; i < source->kernel_count; i++)
        if (strchr(source->kernels[i], '<'))
            add_field(key, source->kernels[i]);
    add_field(key, source->code);
}

/* From malloc(); NULL for a program that cannot be cached. */
static char *make_key(const ergi_cache_target *target, const erg_program_source *source,
                      char path[PATH_MAX]) {
    if (source->skip_cache || !target->text[0] || may_read_other_files(source))
        return NULL;
    ergi_text measured = ergi_text_start(NULL, 0);
    write_key(target, source, &measured);
    char *key = malloc(measured.length + 1);
    if (!key)
        return NULL;
    ergi_text text = ergi_text_start(key, measured.length + 1);
    write_key(target, source, &text);
    char name[64];
    snprintf(name, sizeof name, FOLDER "/%016" PRIx64,
             ergi_hash(ERGI_HASH_START, key, text.length));
    if (erg_cache_path(name, path) == ERG_OK)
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
           memcmp(entry + sizeof sum, key, strlen(key)) == 0 &&
           ergi_noted_files_are_unchanged(entry, bytes);
}

bool ergi_program_cache_find(const ergi_cache_target *target, const erg_program_source *source,
                             ergi_binary *binary) {
    char path[PATH_MAX];
    char *key = make_key(target, source, path);
    char *entry = NULL;
    size_t bytes;
    bool is_found =
        key && ergi_file_read(path, &entry, &bytes) == ERG_OK && is_valid(entry, bytes, key);
    if (is_found) {
        utimensat(AT_FDCWD, path, NULL, 0);
        /* Moved to the front with its NUL, since drivers expect it to be aligned. */
        size_t skipped = sizeof(checksum) + strlen(key);
        *binary =
            (ergi_binary){memmove(entry, entry + skipped, bytes - skipped + 1), bytes - skipped};
    } else {
        free(entry);
    }
    free(key);
    return is_found;
}

static void trim_if_due(size_t added_bytes) {
    static atomic_size_t all_added_bytes;
    size_t before = atomic_fetch_add(&all_added_bytes, added_bytes);
    bool is_due = before == 0 || before % BYTES_BETWEEN_TRIMS + added_bytes >= BYTES_BETWEEN_TRIMS;
    char folder[PATH_MAX];
    if (is_due && erg_cache_path(FOLDER, folder) == ERG_OK)
        ergi_program_cache_trim(folder, MOST_CACHE_BYTES);
}

static void store(const char *path, const char *key, const ergi_binary *binary) {
    size_t bytes = sizeof(checksum) + strlen(key) + binary->size;
    char *entry = malloc(bytes);
    if (!entry)
        return;
    memcpy(mempcpy(entry + sizeof(checksum), key, strlen(key)), binary->data, binary->size);
    checksum sum = checksum_of(entry, bytes);
    memcpy(entry, &sum, sizeof sum);
    erg_cache_replace(path, entry, bytes);
    free(entry);
    trim_if_due(bytes);
}

void ergi_program_cache_keep(const ergi_cache_target *target, const erg_program_source *source,
                             const ergi_binary *binary) {
    char path[PATH_MAX];
    char *key = binary->data ? make_key(target, source, path) : NULL;
    if (key)
        store(path, key, binary);
    free(key);
}

erg_status ergi_program_cache_build(erg_context *context, const erg_program_source *source,
                                    void **program) {
    ergi_cache_target target = {""};
    if (!source->skip_cache && !may_read_other_files(source))
        ergi_program_cache_target(context, &target);
    ergi_binary cached = {0}, built = {0};
    erg_status status = ERG_OK;
    if (!ergi_program_cache_find(&target, source, &cached) ||
        context->ops->program_restore(context->handle, source, &cached, program) != ERG_OK) {
        status = context->ops->program_create(context->handle, source, program,
                                              target.text[0] ? &built : NULL);
        ergi_program_cache_keep(&target, source, &built);
    }
    free(cached.data);
    free(built.data);
    return status;
}
