#include "store/format.h"

#include "common/text.h"

#include <stdlib.h>

/* The comments are stored, and `.schema` shows them. */
const char recording_schema[] =
    "CREATE TABLE metadata (key TEXT PRIMARY KEY, value) WITHOUT ROWID;"
    "CREATE TABLE warnings (code TEXT NOT NULL, message TEXT NOT NULL, UNIQUE (code, message));"
    "CREATE TABLE devices (\n"
    "  id INTEGER PRIMARY KEY, -- from 0, without gaps\n"
    "  kind TEXT NOT NULL, -- 'gpu', 'cpu', 'unused_gpu' or 'hidden_gpu'\n"
    "  architecture TEXT,\n"
    "  name TEXT, unique_id TEXT, board_id TEXT, pci TEXT, sensor TEXT, driver_version TEXT,\n"
    "  has_counter INTEGER, has_power INTEGER, has_history INTEGER,\n"
    "  counter_period_seconds REAL, counter_lag_seconds REAL, counter_wrap_joules REAL,\n"
    "  power_period_seconds REAL, power_lag_seconds REAL, power_window_seconds REAL,\n"
    "  power_delay_seconds REAL, power_limit_watts REAL, warnings INTEGER,\n"
    "  power_ceiling_watts REAL);"
    "CREATE TABLE readings (\n"
    "  id INTEGER PRIMARY KEY, -- a device's readings were taken in this order\n"
    "  device INTEGER NOT NULL REFERENCES devices,\n"
    "  kind INTEGER NOT NULL, -- 1 counter (J), 2 power (W), 3 failed, 4 warnings, 5 utilisation,\n"
    "                         -- 6 suspend (s)\n"
    "  start_seconds REAL, end_seconds REAL, value REAL);"
    "CREATE TABLE labels (\n"
    "  id INTEGER PRIMARY KEY,\n"
    "  kind TEXT NOT NULL, -- 'region', 'kernel', 'range' or 'site'\n"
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
    "  joules REAL NOT NULL);"
    "CREATE TABLE energies ( -- from the start to the last commit\n"
    "  device INTEGER PRIMARY KEY REFERENCES devices,\n"
    "  seconds REAL, joules REAL, joules_error REAL, dynamic_joules REAL, peak_watts REAL,\n"
    "  idle_watts REAL, coverage REAL, integrated_joules REAL, sample_count INTEGER,\n"
    "  method INTEGER, warnings INTEGER);";

const char trace_schema[] =
    "CREATE TABLE kernels ( -- each is taken to draw one power\n"
    "  id INTEGER PRIMARY KEY, -- from 0, without gaps\n"
    "  device INTEGER NOT NULL REFERENCES devices,\n"
    "  kind TEXT NOT NULL, -- 'kernel', 'copy' or 'memset'\n"
    "  label INTEGER NOT NULL REFERENCES labels,\n"
    "  grid_x INTEGER, grid_y INTEGER, grid_z INTEGER,\n"
    "  block_x INTEGER, block_y INTEGER, block_z INTEGER,\n"
    "  registers INTEGER, static_shared_bytes INTEGER, dynamic_shared_bytes INTEGER,\n"
    "  replay_key INTEGER); -- 0 without replay\n"
    "CREATE TABLE sites ( -- where the program launched work; each column is a label, or 0\n"
    "  id INTEGER PRIMARY KEY, -- from 1, without gaps\n"
    "  phase INTEGER, module INTEGER, operator INTEGER, inputs INTEGER, stack INTEGER);"
    "CREATE TABLE launches (\n"
    "  start_seconds REAL NOT NULL,\n"
    "  kernel INTEGER NOT NULL REFERENCES kernels,\n"
    "  stream INTEGER NOT NULL,\n"
    "  end_seconds REAL NOT NULL,\n"
    "  range INTEGER NOT NULL, -- a label, or 0\n"
    "  pid INTEGER, in_graph INTEGER, bytes INTEGER,\n"
    "  site INTEGER, -- or 0\n"
    "  PRIMARY KEY (start_seconds, kernel, stream)) WITHOUT ROWID;"
    "CREATE TABLE ranges (\n"
    "  label INTEGER NOT NULL REFERENCES labels,\n"
    "  start_seconds REAL NOT NULL, end_seconds REAL NOT NULL, pid INTEGER, thread INTEGER);"
    "CREATE TABLE replays (\n"
    "  device INTEGER NOT NULL REFERENCES devices,\n"
    "  label INTEGER NOT NULL REFERENCES labels,\n"
    "  replay_key INTEGER,\n"
    "  start_seconds REAL NOT NULL, end_seconds REAL NOT NULL,\n"
    "  steady_start_seconds REAL, steady_end_seconds REAL, launches INTEGER,\n"
    "  looped_seconds REAL, original_seconds REAL,\n"
    "  failure TEXT); -- NULL for a valid loop";

int recording_connect(const char *path, int flags, sqlite3 **database) {
    char *plain = text_format("%s%s", path[0] == '/' ? "" : "./", path);
    int status = sqlite3_open_v2(plain, database, flags | SQLITE_OPEN_NOMUTEX, NULL);
    free(plain);
    return status;
}
