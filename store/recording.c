#include "store/recording.h"

#include "common/limits.h"
#include "store/database.h"
#include "store/format.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUSY_MILLISECONDS = 10000 };

/* In steps of SQLite's machine, of which our queries take a few for each byte of the file. Pages
 * that share their children, or keys that repeat, could make one take for ever. */
enum { FREE_STEPS = 1000000, STEPS_PER_BYTE = 16, STEPS_AT_ONCE = 10000 };

#define NOT_A_RECORDING "it is not a gpuerg recording; `gpuerg run --record FILE` makes one"

void recording_fail(recording_reader *reader, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!reader->failure)
        reader->failure = text_vformat(format, arguments);
    va_end(arguments);
}

static void fail_as_sqlite(recording_reader *reader) {
    int code = sqlite3_errcode(reader->database);
    if (code == SQLITE_NOTADB)
        recording_fail(reader, NOT_A_RECORDING);
    else if (code == SQLITE_INTERRUPT)
        recording_fail(reader, "it is damaged: it gives more rows than a file of its size holds");
    else if (code == SQLITE_TOOBIG)
        recording_fail(reader,
                       "it is damaged: a value is longer than the limit of %d KiB, or %d MiB for "
                       "its command line",
                       LIMIT_VALUE_KIBIBYTES, LIMIT_COMMAND_MEBIBYTES);
    else if (code == SQLITE_READONLY)
        recording_fail(reader, "it was cut off in the middle of a write; to repair it, copy it "
                               "and its -journal file to a folder that you may write to");
    else
        recording_fail(reader, "%s%s",
                       code == SQLITE_CORRUPT || code == SQLITE_ERROR ? "it is damaged: " : "",
                       sqlite3_errmsg(reader->database));
}

sqlite3_stmt *database_query(recording_reader *reader, const char *sql) {
    sqlite3_stmt *rows = NULL;
    if (reader->failure)
        return NULL;
    reader->taken_steps = 0;
    if (sqlite3_prepare_v2(reader->database, sql, -1, &rows, NULL) != SQLITE_OK)
        fail_as_sqlite(reader);
    return rows;
}

bool database_next(recording_reader *reader, sqlite3_stmt *rows) {
    int status = reader->failure ? SQLITE_DONE : sqlite3_step(rows);
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        fail_as_sqlite(reader);
    return status == SQLITE_ROW;
}

double column_number(sqlite3_stmt *rows, int column) {
    sqlite3_value *value = sqlite3_column_value(rows, column); /* no other thread has the rows */
    int type = sqlite3_value_type(value);
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT ? sqlite3_value_double(value) : NAN;
}

const char *column_text(sqlite3_stmt *rows, int column) {
    const unsigned char *text =
        sqlite3_column_type(rows, column) == SQLITE_TEXT ? sqlite3_column_text(rows, column) : NULL;
    return text ? (const char *)text : "";
}

void database_allow_long_values(recording_reader *reader, bool allows) {
    if (!reader->failure)
        sqlite3_limit(reader->database, SQLITE_LIMIT_LENGTH,
                      allows ? LIMIT_COMMAND_MEBIBYTES << 20 : LIMIT_VALUE_KIBIBYTES << 10);
}

bool database_has_room(recording_reader *reader, size_t count, size_t most, const char *things) {
    if (count >= most)
        recording_fail(reader, "it has more %s than the limit of %zu", things, most);
    return !reader->failure;
}

double database_number(recording_reader *reader, const char *sql) {
    sqlite3_stmt *rows = database_query(reader, sql);
    double value = database_next(reader, rows) ? column_number(rows, 0) : NAN;
    sqlite3_finalize(rows);
    return value;
}

bool database_has_table(recording_reader *reader, const char *name) {
    char *sql = text_format("SELECT count(*) FROM sqlite_master WHERE name = '%s'", name);
    bool is_there = database_number(reader, sql) > 0;
    free(sql);
    return is_there;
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
    recording_reader *reader = user;
    reader->taken_steps += STEPS_AT_ONCE;
    return reader->taken_steps > reader->allowed_steps;
}

/* Nothing in the file's schema may run: no view, trigger or virtual table. */
static void distrust(recording_reader *reader) {
    sqlite3 *database = reader->database;
    sqlite3_db_config(database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_drop_modules(database, NULL);
    sqlite3_busy_timeout(database, BUSY_MILLISECONDS);
    database_allow_long_values(reader, false);
    reader->allowed_steps = FREE_STEPS;
    sqlite3_progress_handler(database, STEPS_AT_ONCE, is_over_budget, reader);
}

static void set_budget(recording_reader *reader) {
    double pages = database_number(reader, "PRAGMA page_count");
    double page_bytes = database_number(reader, "PRAGMA page_size");
    if (!reader->failure)
        reader->allowed_steps += STEPS_PER_BYTE * pages * page_bytes;
}

/* No setting keeps their expressions from running, and one step of those can take hours. */
static void refuse_generated_columns(recording_reader *reader) {
    /* A table could stand in for this function, but would not take its argument. */
    if (database_number(reader, "SELECT count(*) FROM sqlite_master AS tables, "
                                "pragma_table_xinfo(tables.name) AS columns "
                                "WHERE tables.rootpage > 0 AND columns.hidden = 2") > 0)
        recording_fail(reader, "it is damaged: a column is generated, not stored");
}

static void check_version(recording_reader *reader) {
    if (database_number(reader, "PRAGMA application_id") != RECORDING_APPLICATION_ID)
        recording_fail(reader, NOT_A_RECORDING);
    double version = database_number(reader, "PRAGMA user_version");
    if (version > RECORDING_VERSION)
        recording_fail(reader,
                       "its format is version %.0f, and this gpuerg reads version %d; "
                       "use a newer gpuerg",
                       version, RECORDING_VERSION);
    if (version != RECORDING_VERSION)
        recording_fail(reader, NOT_A_RECORDING);
}

recording_reader *recording_open(const char *path) {
    recording_reader *reader = xalloc(sizeof *reader);
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        recording_fail(reader, "%s", strerror(errno));
    else if (!S_ISREG(status.st_mode))
        recording_fail(reader, "it is not a regular file");
    else if (has_odd_companion(path))
        recording_fail(reader, "its -journal, -wal or -shm file is not a regular file");
    else if (recording_connect(path,
                               has_own_journal(path) ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY,
                               &reader->database) != SQLITE_OK)
        fail_as_sqlite(reader);
    if (reader->failure)
        return reader;
    distrust(reader);
    if (sqlite3_exec(reader->database, "PRAGMA cell_size_check = ON; PRAGMA query_only = ON; BEGIN",
                     NULL, NULL, NULL) != SQLITE_OK)
        fail_as_sqlite(reader);
    check_version(reader);
    set_budget(reader);
    refuse_generated_columns(reader);
    return reader;
}

char *recording_close(recording_reader *reader) {
    char *failure = reader->failure;
    for (sqlite3_stmt *open;
         reader->database && (open = sqlite3_next_stmt(reader->database, NULL));)
        sqlite3_finalize(open);
    sqlite3_close(reader->database);
    tdestroy(reader->labels, free);
    free(reader);
    return failure;
}

char *recording_blame(const char *path, char *failure) {
    char *message = failure ? text_format("cannot read %s: %s", path, failure) : NULL;
    free(failure);
    return message;
}

bool recording_has_failed(const recording_reader *reader) {
    return reader->failure != NULL;
}

bool recording_check(recording_reader *reader, erg_status status) {
    if (status != ERG_OK)
        recording_fail(reader, "it cannot be analysed: %s", erg_last_error());
    return !reader->failure;
}
