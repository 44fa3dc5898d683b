/* Recordings. Mutating a file's bytes would mostly test SQLite, so the input edits a valid one:
 *
 *   USE FORMAT                       what to do with it: see use()
 *   EDIT TABLE COLUMN ROW VALUE      any number of these: see edits[]
 *   metadata KEY VALUE
 *   byte OFFSET VALUE                of the finished file
 */
#include "fuzz/command.h"
#include "fuzz/fuzz.h"
#include "fuzz/sample.h"

#include "common/text.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_LINES = 24, MOST_COLUMNS = 32 };

/* $T and $C stand for the table and the column, ?1 for the row and ?2 for the value. */
#define RENAME "ALTER TABLE $T RENAME TO old_$T; "
static const struct {
    const char *name;
    const char *sql;
} edits[] = {
    {"set", "UPDATE $T SET $C = ?2 WHERE rowid = ?1"},
    {"fill", "UPDATE $T SET $C = ?2 WHERE rowid >= ?1"},
    {"add", "UPDATE $T SET $C = $C + ?2 WHERE rowid >= ?1"},
    {"multiply", "UPDATE $T SET $C = $C * ?2 WHERE rowid >= ?1"},
    {"copy", "INSERT INTO $T SELECT * FROM $T WHERE rowid = ?1;"
             "UPDATE $T SET $C = ?2 WHERE rowid = last_insert_rowid()"},
    {"delete", "DELETE FROM $T WHERE rowid >= ?1 AND $C >= ?2"},
    {"rename", "ALTER TABLE $T RENAME COLUMN $C TO rowid"},
    {"drop", "DROP TABLE $T"},
    {"view", RENAME "CREATE VIEW $T AS WITH RECURSIVE endless AS "
                    "(SELECT * FROM old_$T UNION ALL SELECT * FROM endless) SELECT * FROM endless"},
    {"trigger", "CREATE TRIGGER on_$T BEFORE INSERT ON $T BEGIN SELECT raise(FAIL, ''); END"},
    {"compute", "ALTER TABLE $T RENAME COLUMN $C TO old_$C; ALTER TABLE $T ADD COLUMN $C AS "
                "(instr(printf('%.*c', 9000000, 'a'), printf('%.*cb', 4000000, 'a')))"},
    {"index", "CREATE INDEX by_$C ON $T ($C DESC) WHERE $C > 0"},
};

static const char *next_word(char **line) {
    return *line ? strsep(line, " ") : "";
}

static void bind_value(sqlite3_stmt *statement, int index, const char *text) {
    char *whole_end, *real_end;
    long long whole = strtoll(text, &whole_end, 10);
    double real = strtod(text, &real_end);
    if (!*text)
        sqlite3_bind_null(statement, index);
    else if (!*whole_end)
        sqlite3_bind_int64(statement, index, whole);
    else if (!*real_end)
        sqlite3_bind_double(statement, index, real);
    else if (*text == '#')
        sqlite3_bind_blob(statement, index, text, (int)strlen(text), SQLITE_STATIC);
    else
        sqlite3_bind_text(statement, index, text, -1, SQLITE_STATIC);
}

/* An edit that no longer applies does nothing. */
static void apply(sqlite3 *database, const char *pattern, const char *table, const char *column,
                  const char *first, const char *second) {
    char sql[1024], *end = sql;
    for (; *pattern; pattern++)
        end = *pattern == '$' ? stpcpy(end, *++pattern == 'T' ? table : column)
                              : mempcpy(end, pattern, 1);
    *end = '\0';
    sqlite3_stmt *statement;
    for (const char *next = sql;
         *next && sqlite3_prepare_v2(database, next, -1, &statement, &next) == SQLITE_OK;) {
        bind_value(statement, 1, first);
        bind_value(statement, 2, second);
        sqlite3_step(statement);
        if (sqlite3_finalize(statement) != SQLITE_OK)
            break;
    }
}

/* The caller frees it. */
static char *choose_column(sqlite3 *database, const char *table, const char *word) {
    char *sql = text_format("SELECT * FROM %s", table);
    sqlite3_stmt *rows = NULL;
    sqlite3_prepare_v2(database, sql, -1, &rows, NULL);
    const char *names[MOST_COLUMNS] = {"none"};
    int count = 0;
    for (; count < sqlite3_column_count(rows) && count < MOST_COLUMNS; count++)
        names[count] = sqlite3_column_name(rows, count);
    char *name = text_format("%.60s", names[fuzz_choose(word, names, (size_t)count)]);
    sqlite3_finalize(rows);
    free(sql);
    return name;
}

static void edit_table(sqlite3 *database, const char *verb, char *line, unsigned *loosened) {
    static const char *const tables[] = {"metadata", "warnings", "devices", "readings",
                                         "labels",   "spans",    "totals",  "energies",
                                         "kernels",  "launches", "ranges",  "replays"};
    const char *verbs[COUNT_OF(edits)];
    for (size_t i = 0; i < COUNT_OF(edits); i++)
        verbs[i] = edits[i].name;
    size_t table = fuzz_choose(next_word(&line), tables, COUNT_OF(tables));
    /* A stranger's file need not keep our constraints. */
    if (!(*loosened & 1U << table))
        apply(database, RENAME "CREATE TABLE $T AS SELECT * FROM old_$T; DROP TABLE old_$T",
              tables[table], "", "", "");
    *loosened |= 1U << table;
    char *column = choose_column(database, tables[table], next_word(&line));
    const char *row = next_word(&line);
    apply(database, edits[fuzz_choose(verb, verbs, COUNT_OF(verbs))].sql, tables[table], column,
          row, line ? line : "");
    free(column);
}

static void give_null(sqlite3_context *context, int count, sqlite3_value **values) {
    sqlite3_result_null(context);
}

static fuzz_path write_recording(char *text) {
    sqlite3 *database = fuzz_open_sample();
    /* The column that "compute" adds is to be slow only for the reader. */
    sqlite3_create_function(database, "printf", -1, SQLITE_UTF8 | SQLITE_DETERMINISTIC, NULL,
                            give_null, NULL, NULL);
    struct {
        size_t offset;
        unsigned char value;
    } changes[MOST_LINES];
    size_t change_count = 0, size;
    unsigned loosened = 0;
    for (int i = 0; i < MOST_LINES && text; i++) {
        char *line = fuzz_next_line(&text);
        const char *verb = next_word(&line);
        if (strcmp(verb, "byte") == 0) {
            changes[change_count].offset = strtoul(next_word(&line), NULL, 10);
            changes[change_count++].value = (unsigned char)strtoul(next_word(&line), NULL, 10);
        } else if (strcmp(verb, "metadata") == 0) {
            const char *key = next_word(&line);
            apply(database,
                  "DELETE FROM metadata WHERE key = ?1;"
                  "INSERT INTO metadata SELECT ?1, ?2 WHERE ?2 IS NOT NULL",
                  "", "", key, line ? line : "");
        } else if (line) {
            edit_table(database, verb, line, &loosened);
        }
    }
    /* Listing a million missing ranks is right, but slow. */
    apply(database,
          "UPDATE metadata SET value = 99 WHERE key IN ('rank', 'rank_count') AND "
          "typeof(value) = 'integer' AND value > 99",
          "", "", "", "");
    unsigned char *bytes = fuzz_close_sample(database, &size);
    for (size_t i = 0; i < change_count; i++)
        bytes[changes[i].offset % size] = changes[i].value;
    fuzz_path path = fuzz_write_file("recording.db", bytes, size);
    sqlite3_free(bytes);
    return path;
}

static void use(char *how, const char *path, const char *input, size_t size) {
    enum { REPORT, BY_LAUNCH, BY_RANGE, ONE_GPU, CARBON, MERGE, MIX, COMPARE, USE_COUNT };
    static const char *const uses[] = {"report", "launches", "ranges", "device",
                                       "carbon", "merge",    "mix",    "compare"};
    static const char *const formats[] = {"text",   "json",  "csv",   "html",
                                          "folded", "trace", "pprof", "prom"};
    static const char intensities[] = "date,gCO2/kWh\n2024-01-31,300\n2024-02-01,400\n";
    static fuzz_path carbon;
    if (!*carbon.text)
        carbon = fuzz_write_file("carbon.csv", intensities, strlen(intensities));
    fuzz_path other = fuzz_other_rank();
    const char *const words[USE_COUNT][6] = {
        [REPORT] = {path},
        [BY_LAUNCH] = {path, "--by=launch"},
        [BY_RANGE] = {path, "--by=range"},
        [ONE_GPU] = {path, "--device=GPU"},
        [CARBON] = {path, "--carbon-file", carbon.text, "--price=0.2"},
        [MERGE] = {path, other.text},
        [MIX] = {path, other.text, path, "--mix-jobs", "--by=range"},
        [COMPARE] = {other.text, path}};
    size_t chosen = fuzz_choose(next_word(&how), uses, USE_COUNT);
    const char *format = formats[fuzz_choose(next_word(&how), formats, COUNT_OF(formats))];
    if (chosen == COMPARE && strcmp(format, "html") == 0)
        format = "markdown";
    fuzz_command(chosen == COMPARE ? &cli_compare_command : &cli_report_command, format,
                 words[chosen], input, size);
}

void fuzz_recording(char *data, size_t size) {
    char *rest = data, *how = fuzz_next_line(&rest);
    use(how, write_recording(rest).text, data, size);
}
