/* The resume file. After its heading, "gpuerg-tune VERSION SEARCH SHARD/SHARDS", each line is a
 * result: a checksum of the rest, the configuration, outcome and stage, the four figures' bits, and
 * a message. Numbers are hexadecimal. Final figures are not kept: they compare only when taken
 * together. The first figure of a hang is the time limit. A line with the outcome 0 is an included
 * file, with its hash as the first figure and its name as the message. */
#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"
#include "measure/tuner/search.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define MAGIC "gpuerg-tune "
#define VERSION "1 "

enum { CHECKSUM, INDEX, OUTCOME, STAGE, FIGURES, FIELDS = FIGURES + 4 };
enum { CHECKSUM_DIGITS = 16, MOST_MESSAGE = 2000 };

/* Stands for a line break within a message. */
static const char line_break = '\x1f';

static void replace(char *text, char from, char to) {
    while ((text = strchr(text, from)))
        *text++ = to;
}

static erg_status fail(const ergi_search *search, const char *action) {
    return ERGI_FAIL(ERG_ERROR_IO, "cannot %s %s: %s", action, search->options.resume_path,
                     strerror(errno));
}

static erg_status append(const ergi_search *search, const char *line) {
    return ergi_file_append(search->journal, line, strlen(line)) ? ERG_OK : fail(search, "write");
}

static erg_status apply(ergi_search *search, const uint64_t *fields, const char *message) {
    erg_tune_entry *entry = &search->race.entries[fields[INDEX]];
    if (entry->outcome > ERG_TUNE_OUTCOME_VALID)
        return ERG_OK;
    entry->outcome = (erg_tune_outcome)fields[OUTCOME];
    if (entry->outcome == ERG_TUNE_OUTCOME_VALID) {
        memcpy(&entry->figures[fields[STAGE]], &fields[FIGURES], sizeof(erg_tune_figures));
        entry->stage = fields[STAGE] > entry->stage ? (erg_tune_stage)fields[STAGE] : entry->stage;
        return ERG_OK;
    }
    char *copy = strndup(message, MOST_MESSAGE);
    search->tuning->messages[fields[INDEX]] = copy;
    return copy ? ERG_OK : ERGI_OUT_OF_MEMORY();
}

static erg_status write_line(const ergi_search *search, const uint64_t *fields,
                             const char *message) {
    if (search->journal < 0 || fields[STAGE] == ERG_TUNE_STAGE_FINAL)
        return ERG_OK;
    char rest[MOST_MESSAGE + 160], line[sizeof rest + CHECKSUM_DIGITS + 2];
    ergi_text text = ergi_text_start(rest, sizeof rest);
    for (int i = INDEX; i < FIELDS; i++)
        ergi_text_add(&text, " %" PRIx64, fields[i]);
    ergi_text_add(&text, " %.*s", MOST_MESSAGE, message);
    replace(rest, '\n', line_break);
    snprintf(line, sizeof line, "%016" PRIx64 "%s\n", ergi_hash(ERGI_HASH_START, rest, text.length),
             rest);
    return append(search, line);
}

erg_status ergi_journal_add_figures(ergi_search *search, size_t index, erg_tune_stage stage,
                                    erg_tune_figures figures) {
    uint64_t fields[FIELDS] = {
        [INDEX] = index, [OUTCOME] = ERG_TUNE_OUTCOME_VALID, [STAGE] = stage};
    memcpy(&fields[FIGURES], &figures, sizeof figures);
    ERGI_TRY(apply(search, fields, ""));
    return write_line(search, fields, "");
}

erg_status ergi_journal_add_failure(ergi_search *search, size_t index, erg_tune_outcome outcome,
                                    const char *message) {
    uint64_t fields[FIELDS] = {[INDEX] = index, [OUTCOME] = outcome};
    if (outcome == ERG_TUNE_OUTCOME_HUNG)
        memcpy(&fields[FIGURES], &search->options.timeout_seconds, sizeof(double));
    ERGI_TRY(apply(search, fields, message));
    return write_line(search, fields, message);
}

erg_status ergi_journal_note_failure(ergi_search *search, size_t index, erg_tune_outcome outcome,
                                     const char *message) {
    return apply(search, (uint64_t[FIELDS]){[INDEX] = index, [OUTCOME] = outcome}, message);
}

static bool has_negative_figure(const uint64_t *fields) {
    erg_tune_figures read;
    memcpy(&read, &fields[FIGURES], sizeof read);
    return read.seconds < 0 || read.seconds_error < 0 || read.joules < 0 || read.joules_error < 0;
}

/* Returns the message, or NULL for a line that is damaged. */
static char *parse(const ergi_search *search, char *line, uint64_t *fields) {
    char *next = line;
    for (int i = 0; i < FIELDS; i++) {
        const char *start = next;
        fields[i] = strtoull(start, &next, 16);
        if (next == start)
            return NULL;
    }
    size_t length = strlen(line);
    if (*next != ' ' || length < CHECKSUM_DIGITS ||
        fields[CHECKSUM] !=
            ergi_hash(ERGI_HASH_START, line + CHECKSUM_DIGITS, length - CHECKSUM_DIGITS) ||
        fields[INDEX] >= search->race.count || fields[OUTCOME] > ERG_TUNE_OUTCOME_HUNG ||
        fields[STAGE] >= ERG_TUNE_STAGE_FINAL ||
        (fields[OUTCOME] != ERG_TUNE_OUTCOME_NOT_RUN && has_negative_figure(fields)))
        return NULL;
    replace(next, line_break, '\n');
    return next + 1;
}

static erg_status refuse_header(const ergi_search *search, const char *name) {
    return ERGI_INVALID("%s has results from before %s changed: name another file, or delete it",
                        search->options.resume_path, name);
}

/* The headers are listed in the order in which they are found. */
static erg_status take_line(ergi_search *search, const uint64_t *fields, const char *message,
                            size_t *headers) {
    if (fields[OUTCOME] == ERG_TUNE_OUTCOME_NOT_RUN)
        return *headers < search->headers.count &&
                       search->headers.items[(*headers)++].hash == fields[FIGURES]
                   ? ERG_OK
                   : refuse_header(search, message);
    double timeout;
    memcpy(&timeout, &fields[FIGURES], sizeof timeout);
    if (fields[OUTCOME] == ERG_TUNE_OUTCOME_HUNG && timeout < search->options.timeout_seconds)
        return ERG_OK;
    search->tuning->summary.resumed_count +=
        search->race.entries[fields[INDEX]].outcome == ERG_TUNE_OUTCOME_NOT_RUN;
    return apply(search, fields, message);
}

static bool is_later(struct timespec a, struct timespec b) {
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* Of a file that lists no headers, only the times can tell. */
static erg_status list_headers(const ergi_search *search, size_t listed, struct timespec written) {
    const ergi_headers *headers = &search->headers;
    for (size_t i = listed; i < headers->count && search->tuning->summary.resumed_count; i++)
        if (listed || is_later(headers->items[i].status.st_mtim, written))
            return refuse_header(search, headers->items[i].name);
    for (size_t i = listed; i < headers->count; i++)
        ERGI_TRY(write_line(search, (uint64_t[FIELDS]){[FIGURES] = headers->items[i].hash},
                            headers->items[i].name));
    return ERG_OK;
}

/* A crash can tear the last line only, and that is cut off. */
static erg_status replay(ergi_search *search, char *text, size_t start, size_t bytes,
                         size_t *headers) {
    for (size_t number = 2; start < bytes; number++) {
        char *end = memchr(text + start, '\n', bytes - start);
        if (end)
            *end = '\0';
        uint64_t fields[FIELDS];
        const char *message = end ? parse(search, text + start, fields) : NULL;
        if (!message && end && end + 1 < text + bytes)
            return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT,
                             "line %zu of %s is damaged: delete that line, or name another file",
                             number, search->options.resume_path);
        if (!message)
            return ftruncate(search->journal, (off_t)start) == 0 ? ERG_OK : fail(search, "repair");
        ERGI_TRY(take_line(search, fields, message, headers));
        start = (size_t)(end + 1 - text);
    }
    return ERG_OK;
}

static erg_status resume(ergi_search *search, char *text, size_t bytes, size_t *headers) {
    char heading[ERG_ID_SIZE + 64];
    snprintf(heading, sizeof heading, MAGIC VERSION "%016" PRIx64 " %d/%d\n", search->name,
             search->options.shard, search->options.shard_count);
    if (ergi_starts_with(text, heading))
        return replay(search, text, strlen(heading), bytes, headers);
    if (bytes < strlen(heading) && memcmp(text, heading, bytes) == 0)
        return append(search, heading + bytes);
    const char *what = !ergi_starts_with(text, MAGIC) ? "is not a search's resume file"
                       : !ergi_starts_with(text, MAGIC VERSION)
                           ? "comes from another version of gpuerg"
                           : "belongs to a different search (another source, argument, "
                             "parameter, shard or model of device)";
    return ERGI_FAIL(ERG_ERROR_INVALID_ARGUMENT, "%s %s: name another file, or delete it",
                     search->options.resume_path, what);
}

erg_status ergi_journal_open(ergi_search *search) {
    const char *path = search->options.resume_path;
    if (!path)
        return ERG_OK;
    search->journal = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK, 0666);
    struct stat file;
    if (search->journal < 0 || fstat(search->journal, &file) != 0)
        return fail(search, "open");
    /* Some cluster file systems have no locks, and are used without. */
    if (flock(search->journal, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return ERGI_FAIL(ERG_ERROR_IO, "another search is using %s: give each its own file", path);
    char *text;
    size_t bytes, headers = 0;
    ERGI_TRY(ergi_file_read(path, &text, &bytes));
    erg_status status = resume(search, text, bytes, &headers);
    free(text);
    return status == ERG_OK ? list_headers(search, headers, file.st_mtim) : status;
}
