-- Format version 2 on PostgreSQL, which is SQLite's format 3.

ALTER TABLE runs ADD COLUMN upload_key TEXT COLLATE "C";
CREATE UNIQUE INDEX runs_by_upload_key ON runs (result, series, branch, upload_key)
  WHERE upload_key IS NOT NULL;
