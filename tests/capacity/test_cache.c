/* The program cache stays within its size. */
#include "runtime/program_cache.h"
#include "runtime/program_cache_trim.h"
#include "support/test.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

static char home[] = "/tmp/gpuerg-cache-XXXXXX";

static int enter_empty_cache(void **state) {
    return !mkdtemp(home) || setenv("XDG_CACHE_HOME", home, 1) || chdir(home) ||
           mkdir("gpuerg", 0700) || mkdir("gpuerg/programs", 0700) || chdir("gpuerg/programs");
}

static int remove_file(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    return remove(path);
}

static int remove_cache(void **state) {
    return nftw(home, remove_file, 4, FTW_DEPTH | FTW_PHYS);
}

static void set_use(const char *name, time_t time) {
    assert_int_equal(utimensat(AT_FDCWD, name, (struct timespec[]){{time, 0}, {time, 0}}, 0), 0);
}

/* Sparse, so that it takes no room. */
static void add_file(const char *name, off_t mebibytes, time_t used_at) {
    int file = open(name, O_WRONLY | O_CREAT, 0600);
    assert_true(file >= 0 && ftruncate(file, mebibytes << 20) == 0);
    close(file);
    set_use(name, used_at);
}

static bool exists(const char *name) {
    return access(name, F_OK) == 0;
}

static void the_entries_used_longest_ago_go(void **state) {
    add_file("0000000000000001", 600, 1000);
    add_file("0000000000000002", 600, 2000);
    add_file("notes.txt", 600, 500);
    const ergi_cache_target target = {"a device"};
    const erg_program_source source = {.code = "code", .name = "name"};
    ergi_program_cache_keep(&target, &source, &(ergi_binary){"binary", 6});
    assert_true(!exists("0000000000000001") && exists("0000000000000002") && exists("notes.txt"));

    glob_t entries;
    assert_int_equal(glob("[0-9a-f]*", 0, NULL, &entries), 0);
    assert_int_equal(entries.gl_pathc, 2);
    set_use(entries.gl_pathv[1], 1500);
    globfree(&entries);
    ergi_binary found;
    assert_true(ergi_program_cache_find(&target, &source, &found));
    free(found.data);
    ergi_program_cache_trim(".", 600 << 20);
    assert_false(exists("0000000000000002"));
    assert_true(ergi_program_cache_find(&target, &source, &found));
    free(found.data);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_entries_used_longest_ago_go)};
    return cmocka_run_group_tests(tests, enter_empty_cache, remove_cache);
}
