#include "fuzz/scratch.h"

#include "common/text.h"
#include "fuzz/fuzz.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char *folder;

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    return remove(path);
}

static void remove_folder(void) {
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

fuzz_path fuzz_scratch_path(const char *name) {
    if (!folder) {
        const char *parent = getenv("TMPDIR");
        folder = text_format("%s/gpuerg-fuzz-XXXXXX", parent && *parent == '/' ? parent : "/tmp");
        EXPECT(mkdtemp(folder) && setenv("XDG_CACHE_HOME", folder, true) == 0);
        atexit(remove_folder);
    }
    fuzz_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

fuzz_path fuzz_write_file(const char *name, const void *data, size_t size) {
    fuzz_path path = fuzz_scratch_path(name);
    /* A new file each time: ext4 writes one that was truncated to the disk at once. */
    unlink(path.text);
    FILE *file = fopen(path.text, "we");
    EXPECT(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
    return path;
}
