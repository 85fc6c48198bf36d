-- Format version 2: order by ancestry, acceptances of amounts, arena names and reader versions.

ALTER TABLE projects ADD COLUMN default_branch_set INTEGER NOT NULL DEFAULT 0;
-- Its derived data is worked out again when the store opens; see server/store/upgrade.cc.
ALTER TABLE projects ADD COLUMN stale INTEGER NOT NULL DEFAULT 0;
UPDATE projects SET default_branch_set = default_branch <> 'main', stale = 1;

ALTER TABLE results ADD COLUMN rules TEXT NOT NULL DEFAULT '';  -- Those that fail it, with spaces.
ALTER TABLE result_arenas RENAME COLUMN name TO arena;
ALTER TABLE result_arenas ADD COLUMN name TEXT NOT NULL DEFAULT '';

-- What a later reader makes of a result's input.
CREATE TABLE readings (
  id INTEGER PRIMARY KEY,
  result INTEGER NOT NULL REFERENCES results ON DELETE CASCADE,
  reader INTEGER NOT NULL,
  passed INTEGER,  -- NULL if it refuses the input.
  UNIQUE (result, reader)
) STRICT;

CREATE TABLE reading_arenas (
  reading INTEGER NOT NULL REFERENCES readings ON DELETE CASCADE,
  arena TEXT NOT NULL,
  name TEXT NOT NULL,
  size INTEGER NOT NULL,
  peak_live INTEGER NOT NULL,
  lower_bound INTEGER NOT NULL,
  capacity INTEGER,
  budget INTEGER,
  PRIMARY KEY (reading, arena)
) STRICT, WITHOUT ROWID;

CREATE TABLE acceptances (
  id INTEGER PRIMARY KEY,
  series INTEGER NOT NULL REFERENCES series ON DELETE CASCADE,
  run INTEGER NOT NULL,  -- Where it was given. That run may have been removed since.
  commit_id TEXT NOT NULL,
  branch TEXT NOT NULL,
  time INTEGER NOT NULL,
  note TEXT NOT NULL,
  accepted_by TEXT,
  withdrawn INTEGER,
  expires INTEGER,  -- A corrected time.
  arena TEXT,       -- NULL: all that its run shows, and no other run.
  arena_name TEXT NOT NULL DEFAULT '',
  baseline_size INTEGER NOT NULL DEFAULT 0,
  size INTEGER NOT NULL DEFAULT 0,
  budget INTEGER
) STRICT;
CREATE INDEX acceptances_by_series ON acceptances (series);
CREATE INDEX acceptances_by_run ON acceptances (run);
INSERT INTO acceptances (series, run, commit_id, branch, time, note, accepted_by)
  SELECT series, id, commit_id, branch, accepted_time, coalesce(accepted_note, ''), accepted_by
  FROM runs WHERE accepted_time IS NOT NULL ORDER BY accepted_time;

-- An acceptance that was given elsewhere, and withdrawn for this commit or run alone.
CREATE TABLE exemptions (
  acceptance INTEGER NOT NULL REFERENCES acceptances ON DELETE CASCADE,
  run INTEGER NOT NULL,
  commit_id TEXT NOT NULL,
  time INTEGER NOT NULL,
  PRIMARY KEY (acceptance, run)
) STRICT, WITHOUT ROWID;

DROP TABLE regressions;
DROP INDEX runs_by_project;
DROP INDEX runs_by_project_branch;
DROP INDEX runs_by_series;
DROP INDEX runs_failed;
ALTER TABLE runs DROP COLUMN accepted_time;
ALTER TABLE runs DROP COLUMN accepted_note;
ALTER TABLE runs DROP COLUMN accepted_by;
ALTER TABLE runs ADD COLUMN signature TEXT;
ALTER TABLE runs ADD COLUMN reader INTEGER NOT NULL DEFAULT 0;  -- See checker/formats/reader_version.h.
-- Derived: later than that of every run at an ancestor. See server/history/order.h.
ALTER TABLE runs ADD COLUMN corrected_time INTEGER NOT NULL DEFAULT 0;
UPDATE runs SET corrected_time = time;
CREATE INDEX runs_by_project ON runs (project, corrected_time);
CREATE INDEX runs_by_project_branch ON runs (project, branch, corrected_time);
CREATE INDEX runs_by_series ON runs (series, corrected_time);
CREATE INDEX runs_in_order ON runs (series, branch, corrected_time);
CREATE INDEX runs_failed ON runs (project, corrected_time) WHERE passed = 0;
-- The largest correction turns a range of times into a range of the indexes above.
CREATE INDEX runs_by_correction ON runs (project, abs(corrected_time - time))
  WHERE corrected_time <> time;

-- This table and those below are derived; server/history/update.h keeps them true.
CREATE TABLE regressions (
  run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  position INTEGER NOT NULL,
  project INTEGER NOT NULL,
  series INTEGER NOT NULL,
  branch TEXT NOT NULL,
  commit_id TEXT NOT NULL,
  time INTEGER NOT NULL,
  corrected_time INTEGER NOT NULL,
  kind INTEGER NOT NULL,  -- 0 grew, 1 broke, 2 over budget
  arena TEXT NOT NULL,
  arena_name TEXT NOT NULL,
  against_pinned INTEGER NOT NULL,
  against INTEGER,
  size INTEGER NOT NULL,
  delta INTEGER,
  allowed INTEGER NOT NULL,
  baseline_size INTEGER,  -- NULL for a failing run's, which cannot be accepted.
  failing_between INTEGER NOT NULL,
  reader INTEGER NOT NULL,
  mended_by INTEGER,
  accepted INTEGER NOT NULL DEFAULT 0,
  duplicate INTEGER NOT NULL DEFAULT 0,  -- 0 no, 1 of one on another branch, 2 of one on its own
  PRIMARY KEY (run, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX regressions_by_project ON regressions (project, corrected_time);
CREATE INDEX regressions_by_branch ON regressions (project, branch, corrected_time);
CREATE INDEX regressions_by_kind ON regressions (project, kind, corrected_time);
CREATE INDEX regressions_by_series ON regressions (series, corrected_time);
CREATE INDEX regressions_by_commit ON regressions (project, commit_id, series);
CREATE INDEX regressions_by_amount ON regressions (series, baseline_size);
CREATE INDEX regressions_by_mend ON regressions (mended_by) WHERE mended_by IS NOT NULL;
CREATE INDEX regressions_unmended ON regressions (project, accepted, corrected_time)
  WHERE mended_by IS NULL;
CREATE INDEX regressions_unmended_by_branch
  ON regressions (project, branch, accepted, corrected_time) WHERE mended_by IS NULL;
CREATE INDEX regressions_unmended_by_series ON regressions (series, accepted, corrected_time)
  WHERE mended_by IS NULL;

-- Which acceptances bear on a regression.
CREATE TABLE coverage (
  run INTEGER NOT NULL,
  position INTEGER NOT NULL,
  acceptance INTEGER NOT NULL REFERENCES acceptances ON DELETE CASCADE,
  withdrawn INTEGER,
  PRIMARY KEY (run, position, acceptance),
  FOREIGN KEY (run, position) REFERENCES regressions ON DELETE CASCADE
) STRICT, WITHOUT ROWID;
CREATE INDEX coverage_by_acceptance ON coverage (acceptance);

-- How many regressions a branch's list shows as open, so that no overview has to count them.
CREATE TABLE open_counts (
  series INTEGER NOT NULL REFERENCES series ON DELETE CASCADE,
  branch TEXT NOT NULL,
  kind INTEGER NOT NULL,
  count INTEGER NOT NULL,
  PRIMARY KEY (series, branch, kind)
) STRICT, WITHOUT ROWID;

-- The `page` report of large results, which takes seconds to derive. Any row may be dropped.
CREATE TABLE page_data (
  id INTEGER PRIMARY KEY,  -- The latest has the highest.
  result INTEGER NOT NULL UNIQUE REFERENCES results ON DELETE CASCADE,
  build TEXT NOT NULL,  -- Of the program that wrote it; no other may serve it.
  blob INTEGER NOT NULL REFERENCES blobs,
  packed_size INTEGER NOT NULL
) STRICT;
CREATE INDEX page_data_by_blob ON page_data (blob);

-- A commit has a result once in a series and branch. Runs without a commit may repeat one.
DROP INDEX runs_by_result;
CREATE UNIQUE INDEX runs_by_result ON runs (result, series, branch, nullif(commit_id, ''));

-- A job belongs to one project, and whoever runs it holds a lease.
ALTER TABLE jobs RENAME TO shared_jobs;
CREATE TABLE jobs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  project INTEGER NOT NULL REFERENCES projects,
  result INTEGER NOT NULL REFERENCES results ON DELETE CASCADE,
  kind TEXT NOT NULL,
  state INTEGER NOT NULL,  -- 0 queued, 1 running, 2 done, 3 failed
  time_limit REAL NOT NULL,
  requested INTEGER NOT NULL,
  outcome TEXT NOT NULL DEFAULT '',  -- Done: JSON. Failed: the reason.
  document INTEGER REFERENCES blobs,
  claim INTEGER NOT NULL DEFAULT 0,  -- Counts its holders. Only the last may write to it.
  lease_end INTEGER NOT NULL DEFAULT 0,
  lapses INTEGER NOT NULL DEFAULT 0,  -- How many holders let the lease run out.
  UNIQUE (result, project, kind)
) STRICT;
INSERT INTO jobs (project, result, kind, state, time_limit, requested, outcome, document)
  SELECT project, result, kind, state, time_limit, requested, outcome, document
  FROM shared_jobs JOIN (SELECT DISTINCT project, result FROM runs) USING (result)
  ORDER BY id, project;
DROP TABLE shared_jobs;
CREATE INDEX jobs_waiting ON jobs (state) WHERE state < 2;
CREATE INDEX jobs_by_document ON jobs (document) WHERE document IS NOT NULL;
