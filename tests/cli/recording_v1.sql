-- Version 1 of the recording format, as docs/formats.md gives it. Every release must read it.
PRAGMA application_id = 1734701671;
PRAGMA user_version = 1;
BEGIN;
CREATE TABLE metadata (key TEXT PRIMARY KEY, value);
CREATE TABLE warnings (code, message);
CREATE TABLE devices (
  id INTEGER PRIMARY KEY, kind, name, unique_id, board_id, pci, sensor, driver_version,
  has_counter, has_power, has_history, counter_period_seconds, counter_lag_seconds,
  counter_wrap_joules, power_period_seconds, power_lag_seconds, power_window_seconds,
  power_delay_seconds, power_limit_watts, warnings);
CREATE TABLE readings (id INTEGER PRIMARY KEY, device, kind, start_seconds, end_seconds, value);
CREATE TABLE labels (id INTEGER PRIMARY KEY, kind, name);
CREATE TABLE spans (id INTEGER PRIMARY KEY, device, label, start_seconds, end_seconds, pid);
CREATE TABLE totals (device, start_seconds, end_seconds, joules);

INSERT INTO metadata VALUES
  ('command', '["train","--fast"]'), ('host', 'node1'), ('start_seconds', 1000.0),
  ('stop_seconds', 1036.0), ('written_seconds', 1036.5), ('start_unix_seconds', 86400.0),
  ('exit_code', 3), ('co2_grams_per_kwh', 500.0);
INSERT INTO devices VALUES
  (0, 'gpu', 'Steady', 'GPU-1', NULL, '0000:09:00.0', 'nvml', '1', 1, 0, 0, 0, 0, 0, 0, 0, 0, 0,
   700, 0);
WITH RECURSIVE tenths(n) AS (SELECT -5 UNION ALL SELECT n + 1 FROM tenths WHERE n < 365)
  INSERT INTO readings SELECT NULL, 0, 1, 1000 + n / 10.0, 1000 + n / 10.0, 5000 + 10.0 * n
  FROM tenths;
INSERT INTO labels VALUES (1, 'region', 'step'), (2, 'region', 'epoch');
-- The long region arrives last, as it does in a run.
INSERT INTO spans VALUES (1, 0, 1, 1010, 1012, 7), (2, 0, 1, 1020, 1023, 7), (3, 0, 2, 1002, 1032, 7);
COMMIT;
