#include "runtime/program_cache_trim.h"

#include "base/array.h"
#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HASH_DIGITS = 16, NAME_SIZE = 32, SMALLEST_FILE_BYTES = 4096 };

typedef struct {
    char name[NAME_SIZE];
    time_t used_at;
    int64_t bytes;
} entry;

/* An entry, or the draft of one that a crash left behind. */
static bool is_ours(const char *name) {
    return strspn(name, "0123456789abcdef") == HASH_DIGITS && strlen(name) < NAME_SIZE &&
           (name[HASH_DIGITS] == '\0' || name[HASH_DIGITS] == '.');
}

static int latest_first(const void *a, const void *b) {
    time_t left = ((const entry *)a)->used_at, right = ((const entry *)b)->used_at;
    return (left < right) - (left > right);
}

void ergi_program_cache_trim(const char *path, int64_t most_bytes) {
    DIR *folder = opendir(path);
    if (!folder)
        return;
    ERGI_ARRAY(entry) entries = {0};
    for (const struct dirent *file; (file = readdir(folder));) {
        struct stat facts;
        if (!is_ours(file->d_name) ||
            fstatat(dirfd(folder), file->d_name, &facts, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        entry found = {.used_at = facts.st_mtime,
                       .bytes = facts.st_size > SMALLEST_FILE_BYTES ? facts.st_size
                                                                    : SMALLEST_FILE_BYTES};
        ERGI_COPY_STRING(found.name, file->d_name);
        if (!ERGI_PUSH(&entries, found))
            break;
    }
    if (entries.count)
        qsort(entries.items, entries.count, sizeof(entry), latest_first);
    for (size_t i = 0; i < entries.count; i++) {
        if (entries.items[i].bytes <= most_bytes)
            most_bytes -= entries.items[i].bytes;
        else
            unlinkat(dirfd(folder), entries.items[i].name, 0);
    }
    free(entries.items);
    closedir(folder);
}
