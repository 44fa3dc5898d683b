#include "recording/format.h"

#include "core/text.h"

#include <stdlib.h>

/* The comments are stored, and `.schema` shows them. */
const char cli_recording_schema[] =
    "CREATE TABLE metadata (key TEXT PRIMARY KEY, value) WITHOUT ROWID;"
    "CREATE TABLE warnings (code TEXT NOT NULL, message TEXT NOT NULL, UNIQUE (code, message));"
    "CREATE TABLE devices (\n"
    "  id INTEGER PRIMARY KEY, -- from 0, without gaps\n"
    "  kind TEXT NOT NULL, -- 'gpu' or 'cpu'\n"
    "  name TEXT, unique_id TEXT, board_id TEXT, pci TEXT, sensor TEXT, driver_version TEXT,\n"
    "  has_counter INTEGER, has_power INTEGER, has_history INTEGER,\n"
    "  counter_period_seconds REAL, counter_lag_seconds REAL, counter_wrap_joules REAL,\n"
    "  counter_blind_from_seconds REAL, counter_blind_seconds REAL,\n"
    "  power_period_seconds REAL, power_lag_seconds REAL, power_window_seconds REAL,\n"
    "  power_limit_watts REAL, warnings INTEGER);"
    "CREATE TABLE readings (\n"
    "  id INTEGER PRIMARY KEY, -- a device's readings were taken in this order\n"
    "  device INTEGER NOT NULL REFERENCES devices,\n"
    "  kind INTEGER NOT NULL, -- 1 counter (J), 2 power (W), 3 failed, 4 warnings, 5 utilisation\n"
    "  start_seconds REAL, end_seconds REAL, value REAL);"
    "CREATE TABLE labels (\n"
    "  id INTEGER PRIMARY KEY,\n"
    "  kind TEXT NOT NULL, -- 'region'\n"
    "  name TEXT NOT NULL);"
    "CREATE INDEX labels_by_name ON labels (kind, name);"
    "CREATE TABLE spans (\n"
    "  id INTEGER PRIMARY KEY, -- in order of arrival, not of time\n"
    "  device INTEGER NOT NULL REFERENCES devices,\n"
    "  label INTEGER NOT NULL REFERENCES labels,\n"
    "  start_seconds REAL NOT NULL, end_seconds REAL NOT NULL, pid INTEGER);"
    "CREATE TABLE totals (\n"
    "  device INTEGER NOT NULL REFERENCES devices,\n"
    "  start_seconds REAL NOT NULL, end_seconds REAL NOT NULL, -- about a second apart\n"
    "  joules REAL NOT NULL);";

int cli_recording_connect(const char *path, int flags, sqlite3 **database) {
    char *plain = cli_format("%s%s", path[0] == '/' ? "" : "./", path);
    int status = sqlite3_open_v2(plain, database, flags | SQLITE_OPEN_NOMUTEX, NULL);
    free(plain);
    return status;
}
