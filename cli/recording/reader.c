#include "recording/reader.h"

#include "common/limits.h"
#include "common/text.h"
#include "recording/format.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUSY_MILLISECONDS = 10000 };

/* In steps of SQLite's machine, of which our queries take a few for each byte of the file. Pages
 * that share their children, or keys that repeat, could make one take for ever. */
enum { FREE_STEPS = 1000000, STEPS_PER_BYTE = 16, STEPS_AT_ONCE = 10000 };

struct cli_step_budget {
    double allowed;
    double taken;
};

#define NOT_A_RECORDING "it is not a gpuerg recording; `gpuerg run --record FILE` makes one"

void cli_reader_fail(cli_reader *reader, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!reader->failure)
        reader->failure = text_vformat(format, arguments);
    va_end(arguments);
}

static void fail_as_sqlite(cli_reader *reader) {
    int code = sqlite3_errcode(reader->database);
    if (code == SQLITE_NOTADB)
        cli_reader_fail(reader, NOT_A_RECORDING);
    else if (code == SQLITE_INTERRUPT)
        cli_reader_fail(reader, "it is damaged: it gives more rows than a file of its size holds");
    else if (code == SQLITE_TOOBIG)
        cli_reader_fail(reader,
                        "it is damaged: a value is longer than the limit of %d KiB, or %d MiB for "
                        "its command line",
                        LIMIT_VALUE_KIBIBYTES, LIMIT_COMMAND_MEBIBYTES);
    else if (code == SQLITE_READONLY)
        cli_reader_fail(reader, "it was cut off in the middle of a write; to repair it, copy it "
                                "and its -journal file to a folder that you may write to");
    else
        cli_reader_fail(reader, "%s%s",
                        code == SQLITE_CORRUPT || code == SQLITE_ERROR ? "it is damaged: " : "",
                        sqlite3_errmsg(reader->database));
}

sqlite3_stmt *cli_reader_query(cli_reader *reader, const char *sql) {
    sqlite3_stmt *rows = NULL;
    if (reader->failure)
        return NULL;
    reader->budget->taken = 0;
    if (sqlite3_prepare_v2(reader->database, sql, -1, &rows, NULL) != SQLITE_OK)
        fail_as_sqlite(reader);
    return rows;
}

bool cli_reader_next(cli_reader *reader, sqlite3_stmt *rows) {
    int status = reader->failure ? SQLITE_DONE : sqlite3_step(rows);
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        fail_as_sqlite(reader);
    return status == SQLITE_ROW;
}

double cli_column_number(sqlite3_stmt *rows, int column) {
    int type = sqlite3_column_type(rows, column);
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT ? sqlite3_column_double(rows, column)
                                                          : NAN;
}

const char *cli_column_text(sqlite3_stmt *rows, int column) {
    const unsigned char *text =
        sqlite3_column_type(rows, column) == SQLITE_TEXT ? sqlite3_column_text(rows, column) : NULL;
    return text ? (const char *)text : "";
}

void cli_reader_allow_long_values(cli_reader *reader, bool allows) {
    if (!reader->failure)
        sqlite3_limit(reader->database, SQLITE_LIMIT_LENGTH,
                      allows ? LIMIT_COMMAND_MEBIBYTES << 20 : LIMIT_VALUE_KIBIBYTES << 10);
}

bool cli_reader_has_room(cli_reader *reader, size_t count, size_t most, const char *things) {
    if (count >= most)
        cli_reader_fail(reader, "it has more %s than the limit of %zu", things, most);
    return !reader->failure;
}

double cli_reader_number(cli_reader *reader, const char *sql) {
    sqlite3_stmt *rows = cli_reader_query(reader, sql);
    double value = cli_reader_next(reader, rows) ? cli_column_number(rows, 0) : NAN;
    sqlite3_finalize(rows);
    return value;
}

/* The name of a file that SQLite keeps beside the database. The caller frees it. */
static char *companion_of(const char *path, const char *suffix) {
    char *real = realpath(path, NULL);
    char *companion = text_format("%s%s", real ? real : path, suffix);
    free(real);
    return companion;
}

/* SQLite would wait for ever to open a pipe, which an archive can hold. */
static bool has_odd_companion(const char *path) {
    static const char *const suffixes[] = {"-journal", "-wal", "-shm"};
    bool is_odd = false;
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char *companion = companion_of(path, suffixes[i]);
        struct stat status;
        is_odd |= stat(companion, &status) == 0 && !S_ISREG(status.st_mode);
        free(companion);
    }
    return is_odd;
}

/* A writer that was killed in a commit leaves a journal, and only a connection that may write can
 * roll it back. A journal that ends in its magic number names another file for SQLite to delete,
 * which ours never do. */
static bool has_own_journal(const char *path) {
    static const char magic[8] = "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7";
    char *journal = companion_of(path, "-journal");
    int file = open(journal, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    free(journal);
    if (file < 0)
        return false;
    char end[sizeof magic];
    bool is_own = lseek(file, -(off_t)sizeof end, SEEK_END) >= 0 &&
                  read(file, end, sizeof end) == sizeof end && memcmp(end, magic, sizeof end) != 0;
    close(file);
    return is_own;
}

static int is_over_budget(void *user) {
    struct cli_step_budget *budget = user;
    budget->taken += STEPS_AT_ONCE;
    return budget->taken > budget->allowed;
}

/* Nothing in the file's schema may run: no view, trigger or virtual table. */
static void distrust(cli_reader *reader) {
    sqlite3 *database = reader->database;
    sqlite3_db_config(database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_drop_modules(database, NULL);
    sqlite3_busy_timeout(database, BUSY_MILLISECONDS);
    cli_reader_allow_long_values(reader, false);
    reader->budget = xalloc(sizeof *reader->budget);
    reader->budget->allowed = FREE_STEPS;
    sqlite3_progress_handler(database, STEPS_AT_ONCE, is_over_budget, reader->budget);
}

static void set_budget(cli_reader *reader) {
    double pages = cli_reader_number(reader, "PRAGMA page_count");
    double page_bytes = cli_reader_number(reader, "PRAGMA page_size");
    if (!reader->failure)
        reader->budget->allowed += STEPS_PER_BYTE * pages * page_bytes;
}

/* No setting keeps their expressions from running, and one step of those can take hours. */
static void refuse_generated_columns(cli_reader *reader) {
    /* A table could stand in for this function, but would not take its argument. */
    if (cli_reader_number(reader, "SELECT count(*) FROM sqlite_master AS tables, "
                                  "pragma_table_xinfo(tables.name) AS columns "
                                  "WHERE tables.rootpage > 0 AND columns.hidden = 2") > 0)
        cli_reader_fail(reader, "it is damaged: a column is generated, not stored");
}

static void check_version(cli_reader *reader) {
    if (cli_reader_number(reader, "PRAGMA application_id") != CLI_RECORDING_APPLICATION_ID)
        cli_reader_fail(reader, NOT_A_RECORDING);
    double version = cli_reader_number(reader, "PRAGMA user_version");
    if (version > CLI_RECORDING_VERSION)
        cli_reader_fail(reader,
                        "its format is version %.0f, and this gpuerg reads version %d; "
                        "use a newer gpuerg",
                        version, CLI_RECORDING_VERSION);
    if (version != CLI_RECORDING_VERSION)
        cli_reader_fail(reader, NOT_A_RECORDING);
}

cli_reader cli_reader_open(const char *path) {
    cli_reader reader = {0};
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        cli_reader_fail(&reader, "%s", strerror(errno));
    else if (!S_ISREG(status.st_mode))
        cli_reader_fail(&reader, "it is not a regular file");
    else if (has_odd_companion(path))
        cli_reader_fail(&reader, "its -journal, -wal or -shm file is not a regular file");
    else if (cli_recording_connect(
                 path, has_own_journal(path) ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY,
                 &reader.database) != SQLITE_OK)
        fail_as_sqlite(&reader);
    if (reader.failure)
        return reader;
    distrust(&reader);
    if (sqlite3_exec(reader.database, "PRAGMA cell_size_check = ON; PRAGMA query_only = ON; BEGIN",
                     NULL, NULL, NULL) != SQLITE_OK)
        fail_as_sqlite(&reader);
    check_version(&reader);
    set_budget(&reader);
    refuse_generated_columns(&reader);
    return reader;
}

char *cli_reader_close(cli_reader *reader) {
    sqlite3_close(reader->database);
    free(reader->budget);
    return reader->failure;
}
