#include "runtime/conformance.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#define CUDA_ADD                                                                                   \
    "__global__ void add(int *a, int *b, int c) { a[blockIdx.x * 64 + threadIdx.x] += c * "        \
    "FACTOR; }"
#define OPENCL_ADD                                                                                 \
    "kernel void add(global int *a, global int *b, int c) { a[get_global_id(0)] += c * FACTOR; }"

static char cache[PATH_MAX], entry[PATH_MAX];

static int use_empty_cache(void **state) {
    snprintf(cache, sizeof cache, "%s/cache-XXXXXX", target.folder);
    return mkdtemp(cache) ? setenv("XDG_CACHE_HOME", cache, 1) : -1;
}

/* Leaves the first one's path in `entry`. */
static size_t count_entries(void) {
    char pattern[PATH_MAX + 32];
    snprintf(pattern, sizeof pattern, "%s/gpuerg/programs/*", cache);
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0)
        return 0;
    size_t count = found.gl_pathc;
    snprintf(entry, sizeof entry, "%s", found.gl_pathv[0]);
    globfree(&found);
    return count;
}

static struct stat only_entry(void) {
    struct stat facts;
    assert_int_equal(count_entries(), 1);
    assert_int_equal(stat(entry, &facts), 0);
    return facts;
}

static void build_and_check(int factor) {
    char define[32];
    snprintf(define, sizeof define, "-DFACTOR=%d", factor);
    erg_program_source source = text_source(CUDA_ADD, OPENCL_ADD);
    source.options = (const char *[]){define};
    source.option_count = 1;
    erg_program *program;
    assert_ok(erg_program_create(target.context, &source, &program));
    check_adds(program, factor);
}

static void entries_are_reused_and_repaired(void **state) {
    build_and_check(2);
    struct stat first = only_entry();
    build_and_check(2);
    assert_int_equal(only_entry().st_ino, first.st_ino);

    FILE *file = fopen(entry, "r+");
    assert_that(file, "cannot open %s", entry);
    fseek(file, -40, SEEK_END);
    fputs("damage", file);
    fclose(file);
    build_and_check(2);
    assert_int_not_equal(only_entry().st_ino, first.st_ino);

    assert_int_equal(truncate(entry, 3), 0);
    build_and_check(2);
    assert_true(only_entry().st_size > 3);

    build_and_check(3);
    assert_int_equal(count_entries(), 2);
}

static void an_unwritable_cache_is_harmless(void **state) {
    setenv("XDG_CACHE_HOME", write_file("not-a-folder", ""), 1);
    build_and_check(2);
}

static void included_files_never_go_stale(void **state) {
    erg_program_source source =
        text_source("# include \"factor.h\"\n" CUDA_ADD, "# include \"factor.h\"\n" OPENCL_ADD);
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s/kernel", target.folder);
    source.name = name;
    for (int factor = 4; factor <= 5; factor++) {
        write_file("factor.h", factor == 4 ? "#define FACTOR 4\n" : "#define FACTOR 5\n");
        erg_program *program;
        assert_ok(erg_program_create(target.context, &source, &program));
        check_adds(program, factor);
    }
    assert_int_equal(count_entries(), 0);
}

int run_cache_cases(void) {
    const struct CMUnitTest cases[] = {
        cmocka_unit_test_setup(entries_are_reused_and_repaired, use_empty_cache),
        cmocka_unit_test(an_unwritable_cache_is_harmless),
        cmocka_unit_test_setup(included_files_never_go_stale, use_empty_cache),
    };
    return RUN_CASES("cache", cases);
}
