#include "fuzz/sample.h"

#include "fuzz/fuzz.h"
#include "store/format.h"

#include <stdio.h>
#include <string.h>

static const char rows[] =
    "INSERT INTO metadata VALUES ('command', '[\"train\",\"<marquee>\"]'), ('host', 'node'),"
    " ('start_seconds', 100.0), ('stop_seconds', 102.0), ('written_seconds', 102.2),"
    " ('start_unix_seconds', 1706702400.0), ('exit_code', 0), ('profile', 'replay'),"
    " ('job', '7'), ('step', '0'), ('rank', 0), ('rank_count', 2), ('pid', 10), ('boot_id', 'b');"
    "INSERT INTO warnings VALUES ('no_cupti', 'a message');"
    "INSERT INTO devices VALUES"
    " (0, 'gpu', 'sm_90', 'A GPU', 'GPU-1', NULL, '0000:09:00.0', 'nvml', '1',"
    "  1, 1, 1, 0.1, 0.0125, 0, 0.05, 0.0132, 0, 0.0032, 700, 0, 0),"
    " (1, 'cpu', NULL, 'A CPU', 'CPU-0', NULL, NULL, 'rapl', NULL,"
    "  1, 0, 0, 0, 0, 65536, 0, 0, 0, 0, NULL, 0, 0);"
    "WITH RECURSIVE steps(n, t) AS"
    " (SELECT 0, 99.8 UNION ALL SELECT n + 1, t + 0.05 FROM steps WHERE n < 48)"
    " INSERT INTO readings SELECT NULL, * FROM ("
    "  SELECT 0, 2, t, t, 100 + 200 * (t > 100.5) FROM steps UNION ALL"
    "  SELECT 0, 1, t, t + 0.001, 100 * t + 200 * max(t - 100.5, 0) FROM steps WHERE n % 2 = 0"
    "  UNION ALL SELECT 1, 1, t, t, 50 * t FROM steps WHERE n % 8 = 0 ORDER BY 3);"
    "INSERT INTO labels VALUES (1, 'region', 'step'), (2, 'kernel', '_Z5scaleIfEvPT_'),"
    " (3, 'kernel', '[memset]'), (4, 'range', 'epoch' || char(10) || 'forward');"
    "INSERT INTO spans VALUES (1, 0, 1, 100.5, 100.9, 10), (2, 0, 1, 100.8, 101.2, 10);"
    "INSERT INTO totals VALUES (0, 100, 101, 200), (0, 101, 102, 300), (1, 100, 102, 100);"
    "INSERT INTO energies VALUES (0, 2, 500, 2, 300, 300, 100, 1, 500, 40, 1, 0),"
    " (1, 2, 100, 1, NULL, 50, NULL, 1, NULL, 5, 1, 0);"
    "INSERT INTO kernels VALUES (0, 0, 'kernel', 2, 64, 1, 1, 256, 1, 1, 32, 0, 0, 1),"
    " (1, 0, 'memset', 3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);"
    "INSERT INTO launches VALUES (100.5, 0, 7, 100.7, 4, 10, 0, 0, 0),"
    " (100.7, 1, 7, 100.9, 0, 10, 0, 4096, 0), (100.8, 0, 8, 101.2, 4, 10, 1, 0, 0);"
    "INSERT INTO ranges VALUES (4, 100.4, 101.2, 10, 11);"
    "INSERT INTO replays VALUES (0, 2, 1, 101.2, 102, 101.4, 102, 2, 0.3, 0.3, NULL);";

static void execute(sqlite3 *database, const char *sql) {
    EXPECT(sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK);
}

static sqlite3 *open_empty(void) {
    sqlite3 *database;
    EXPECT(sqlite3_open(":memory:", &database) == SQLITE_OK);
    return database;
}

static unsigned char *make_sample(size_t *size) {
    sqlite3 *database = open_empty();
    char heading[128];
    snprintf(heading, sizeof heading,
             "PRAGMA page_size = 512; PRAGMA application_id = %d; PRAGMA user_version = %d",
             RECORDING_APPLICATION_ID, RECORDING_VERSION);
    execute(database, heading);
    execute(database, recording_schema);
    execute(database, trace_schema);
    execute(database, rows);
    return fuzz_close_sample(database, size);
}

sqlite3 *fuzz_open_sample(void) {
    static unsigned char *sample;
    static size_t size;
    if (!sample)
        sample = make_sample(&size);
    sqlite3 *database = open_empty();
    unsigned char *copy = memcpy(sqlite3_malloc64(size), sample, size);
    EXPECT(sqlite3_deserialize(database, "main", copy, (sqlite3_int64)size, (sqlite3_int64)size,
                               SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE) ==
           SQLITE_OK);
    return database;
}

unsigned char *fuzz_close_sample(sqlite3 *database, size_t *size) {
    sqlite3_int64 bytes;
    unsigned char *data = sqlite3_serialize(database, "main", &bytes, 0);
    EXPECT(data && sqlite3_close(database) == SQLITE_OK);
    *size = (size_t)bytes;
    return data;
}

fuzz_path fuzz_other_rank(void) {
    static fuzz_path path;
    if (!*path.text) {
        sqlite3 *database = fuzz_open_sample();
        execute(database, "REPLACE INTO metadata VALUES ('rank', 1), ('pid', 20),"
                          " ('clock_offset_seconds', 0.7)");
        size_t size;
        unsigned char *data = fuzz_close_sample(database, &size);
        path = fuzz_write_file("other-rank.db", data, size);
        sqlite3_free(data);
    }
    return path;
}
