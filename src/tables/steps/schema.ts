export const STEPS_SCHEMA = `
  CREATE TABLE _code (
    name TEXT PRIMARY KEY, is_active INTEGER NOT NULL, details TEXT NOT NULL, version INTEGER NOT NULL,
    create_ts TEXT NOT NULL, update_ts TEXT NOT NULL, code TEXT NOT NULL
  );
  -- What steps did to a record, so that a rerun can start afresh. A record that met no steps has no row.
  CREATE TABLE _traces (
    table_id INTEGER NOT NULL REFERENCES _tables ON DELETE CASCADE, record_id INTEGER NOT NULL,
    given TEXT NOT NULL, offspring TEXT, PRIMARY KEY (table_id, record_id)
  ) WITHOUT ROWID;
  -- A table's latest trial on all records, and its latest rerun.
  CREATE TABLE _jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT, table_id INTEGER NOT NULL REFERENCES _tables ON DELETE CASCADE,
    kind TEXT NOT NULL, state TEXT NOT NULL, reason TEXT, after_id INTEGER NOT NULL DEFAULT 0,
    records INTEGER NOT NULL DEFAULT 0, errors INTEGER NOT NULL DEFAULT 0, scope TEXT NOT NULL,
    UNIQUE (table_id, kind)
  );
`
