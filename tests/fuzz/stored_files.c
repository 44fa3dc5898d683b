/* The files that the library keeps. The first line says which kind follows. Checksums are added
 * here, since no mutation would find one. */
#include "fuzz/fuzz.h"
#include "fuzz/scratch.h"

#include "base/files.h"
#include "base/hash.h"
#include "common/text.h"
#include "measure/tuner/search.h"
#include "model/calibration_file.h"
#include "runtime/program_cache.h"

#include <gpuerg_private.h>

#include <glob.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void check_calibration(char *data, size_t size) {
    char *copy = fuzz_exact_copy(data, size);
    ergi_calibration_file file;
    erg_status status = ergi_calibration_parse(copy, size, &file);
    free(copy);
    if (status != ERG_OK)
        return;
    char first[ERGI_CALIBRATION_TEXT_SIZE], second[ERGI_CALIBRATION_TEXT_SIZE];
    file.key[0] = '\0'; /* a long one is cut, perhaps after a blank */
    EXPECT(ergi_calibration_format(&file, first) == ERG_OK);
    EXPECT(ergi_calibration_parse(first, strlen(first), &file) == ERG_OK);
    EXPECT(ergi_calibration_format(&file, second) == ERG_OK && strcmp(first, second) == 0);
}

/* The input is laid over a good entry, and is then itself the source of a program. */
static void check_cache_entry(char *data, size_t size) {
    static const ergi_cache_target target = {"a compiler"};
    erg_program_source source = {.language = ERG_LANGUAGE_CUDA, .code = "", .name = "k"};
    static char *entry;
    static size_t entry_bytes;
    static glob_t paths;
    if (!entry) {
        fuzz_path pattern = fuzz_scratch_path("gpuerg/programs/*");
        ergi_program_cache_keep(&target, &source, &(ergi_binary){(char[]){"binary"}, 6});
        EXPECT(glob(pattern.text, 0, NULL, &paths) == 0);
        EXPECT(ergi_file_read(paths.gl_pathv[0], &entry, &entry_bytes) == ERG_OK);
    }
    char *changed = fuzz_exact_copy(data, size);
    for (size_t i = 0; i < size && i < entry_bytes; i++)
        changed[i] = (char)(changed[i] ^ entry[i]);
    if (size >= sizeof(uint64_t) && data[0] == 0) {
        uint64_t sum = ergi_hash(ERGI_HASH_START, changed + sizeof sum, size - sizeof sum);
        memcpy(changed, &sum, sizeof sum);
    }
    fuzz_write_file(strstr(paths.gl_pathv[0], "gpuerg/programs/"), changed, size);
    ergi_binary found = {0};
    if (ergi_program_cache_find(&target, &source, &found))
        EXPECT(found.size > 0 && found.size < size && ((char *)found.data)[found.size] == '\0' &&
               memcmp(found.data, changed + size - found.size, found.size) == 0);
    free(found.data);
    free(changed);
    source.code = data;
    EXPECT(!*data || !ergi_program_cache_find(&target, &source, &found));
}

/* Lines that start with a blank lack their checksum. */
static fuzz_path write_journal(char *lines) {
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    EXPECT(stream);
    while (lines) {
        const char *line = fuzz_next_line(&lines);
        if (line[0] == ' ')
            fprintf(stream, "%016" PRIx64, ergi_hash(ERGI_HASH_START, line, strlen(line)));
        fprintf(stream, "%s%s", line, lines ? "\n" : "");
    }
    fclose(stream);
    fuzz_path path = fuzz_write_file("journal", text, size);
    free(text);
    return path;
}

enum { CONFIGURATIONS = 4 };

static void check_race(const ergi_race *race) {
    size_t left, chosen[CONFIGURATIONS + 1];
    EXPECT(ergi_race_next_to_read(race, &left) < CONFIGURATIONS);
    for (erg_tune_stage stage = ERG_TUNE_STAGE_SHORT; stage <= ERG_TUNE_STAGE_FINAL; stage++)
        EXPECT(ergi_race_select(race, stage, 2, chosen) <= 3);
    int64_t winner = -1;
    erg_tune_rank(race->objective, race->slowdown, race->entries, race->count, &winner);
    if (winner >= 0) {
        const erg_tune_figures *figures = ergi_race_latest(&race->entries[winner]);
        EXPECT(race->entries[winner].outcome == ERG_TUNE_OUTCOME_VALID);
        EXPECT(figures->seconds >= 0 && !(figures->joules < 0));
    }
}

/* How many configurations it gives a result for, or -1. */
static int64_t resume(const char *path, erg_tune_objective objective) {
    erg_tune_entry entries[CONFIGURATIONS];
    char *messages[CONFIGURATIONS] = {0};
    for (size_t i = 0; i < CONFIGURATIONS; i++)
        entries[i] = ergi_race_blank_entry();
    erg_tuning tuning = {.entries = entries, .messages = messages, .summary.search_id = "id"};
    ergi_search search = {.options = {.resume_path = path, .shard_count = 1},
                          .tuning = &tuning,
                          .race = {.objective = objective,
                                   .slowdown = 0.1,
                                   .least_watts = 50,
                                   .entries = entries,
                                   .count = CONFIGURATIONS}};
    bool is_open = ergi_journal_open(&search) == ERG_OK;
    close(search.journal);
    if (is_open)
        check_race(&search.race);
    for (size_t i = 0; i < CONFIGURATIONS; i++)
        free(messages[i]);
    return is_open ? (int64_t)tuning.summary.resumed_count : -1;
}

static void check_journal(char *data, size_t size) {
    fuzz_path path = write_journal(data);
    int64_t count =
        resume(path.text, size % 2 ? ERG_TUNE_OBJECTIVE_ENERGY : ERG_TUNE_OBJECTIVE_TIME);
    /* The first may have repaired it. */
    EXPECT(resume(path.text, ERG_TUNE_OBJECTIVE_ENERGY_WITHIN) == count);
    EXPECT(count <= CONFIGURATIONS);
}

void fuzz_stored_files(char *data, size_t size) {
    static const char *const kinds[] = {"calibration", "program", "journal"};
    static fuzz_target *const checks[] = {check_calibration, check_cache_entry, check_journal};
    char *rest = data;
    size_t kind = fuzz_choose(fuzz_next_line(&rest), kinds, COUNT_OF(kinds));
    if (rest)
        checks[kind](rest, size - (size_t)(rest - data));
}
