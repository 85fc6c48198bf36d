-- Pages of runs, regressions, series and branches, and a commit's runs.
-- Each names the index that gives its rows in order, so that its cost does not depend on statistics
-- or on the size of the table.

-- name: page_of_runs
SELECT corrected_time, id, baseline FROM runs t INDEXED BY {index} WHERE {conditions}
ORDER BY corrected_time DESC, id DESC LIMIT {limit}

-- name: page_of_regressions
-- With the names of its series and commits, the rules of a run that broke, whether any acceptance
-- bears on it, and whether its commit has regressions on another branch.
SELECT @regression_columns,
  (SELECT name FROM series WHERE id = t.series),
  (SELECT commit_id FROM runs WHERE id = t.against),
  (SELECT commit_id FROM runs WHERE id = t.mended_by),
  (SELECT rules FROM results WHERE t.kind = 1 AND id = (SELECT result FROM runs WHERE id = t.run)),
  EXISTS (SELECT 1 FROM coverage WHERE run = t.run AND position = t.position),
  t.commit_id <> '' AND EXISTS (
    SELECT 1 FROM regressions INDEXED BY regressions_by_commit
    WHERE project = t.project AND commit_id = t.commit_id AND series = t.series
      AND branch <> t.branch)
FROM regressions t INDEXED BY {index} WHERE {conditions}
ORDER BY corrected_time DESC, run DESC, position DESC LIMIT {limit}

-- name: in_project
-- From here to regressions_below they are conditions of those two, with {} for each value.
project = (SELECT id FROM projects WHERE name = {})

-- name: in_series
series = (SELECT id FROM series WHERE @in_project AND name = {})

-- name: of_commit
commit_id = {} AND commit_id <> ''

-- name: on_branch
branch = {}

-- name: since
time >= {} AND corrected_time >= {}

-- name: until
time <= {}

-- name: corrected_until
corrected_time <= {}

-- name: passed
passed = 1

-- name: failed
passed = 0

-- name: commit_or_branch_like
(instr(commit_id, {}) = 1 OR instr(lower(branch), lower({})) > 0)

-- name: runs_below
(+corrected_time, id) < ({}, {})

-- name: duplicate_at_most
duplicate <= {}

-- name: of_kind
kind = {}

-- name: open
mended_by IS NULL AND accepted = 0

-- name: accepted
mended_by IS NULL AND accepted = 1

-- name: resolved
mended_by IS NOT NULL

-- name: regressions_below
(+corrected_time, run, position) < ({}, {}, {})

-- name: largest_correction
SELECT abs(corrected_time - time) FROM runs INDEXED BY runs_by_correction
WHERE project = $1 AND corrected_time <> time ORDER BY abs(corrected_time - time) DESC LIMIT 1

-- name: page_of_series
-- With the newest run on the branch $4. Without one, on the default branch, else on any.
SELECT s.id, s.name, run_count, newest.id, newest.baseline
FROM projects p CROSS JOIN series s ON s.project = p.id
LEFT JOIN runs newest ON newest.id = coalesce(
  (SELECT id FROM runs INDEXED BY runs_in_order
   WHERE series = s.id AND branch = coalesce($4, default_branch)
   ORDER BY corrected_time DESC, id DESC LIMIT 1),
  (SELECT id FROM runs INDEXED BY runs_by_series WHERE $4 IS NULL AND series = s.id
   ORDER BY corrected_time DESC, id DESC LIMIT 1))
WHERE p.name = $1 AND s.name >= $2 AND instr(lower(s.name), lower($3)) > 0
ORDER BY s.name LIMIT $5

-- name: open_counts_beside
-- Of each run's series and branch, as is the next.
SELECT id, kind, count FROM runs CROSS JOIN open_counts USING (series, branch) WHERE id = $1

-- name: recent_runs_beside
-- A row for each arena of the newest $2 runs, or one with none.
SELECT $1, id, corrected_time, passed, size, lower_bound FROM (
  SELECT id, corrected_time, passed, result FROM runs INDEXED BY runs_in_order
  WHERE (series, branch) = (SELECT series, branch FROM runs WHERE id = $1)
  ORDER BY corrected_time DESC, id DESC LIMIT $2)
LEFT JOIN result_arenas USING (result)

-- name: branches_of_series
-- From $2 on, those whose name has $3 in it, with one index search for each branch.
WITH RECURSIVE found(name) AS (
  SELECT min(branch) FROM runs INDEXED BY runs_in_order WHERE series = $1 AND branch >= $2
  UNION ALL
  SELECT (SELECT min(branch) FROM runs INDEXED BY runs_in_order WHERE series = $1 AND branch > name)
  FROM found WHERE name IS NOT NULL)
SELECT $1, name FROM found WHERE instr(lower(name), lower($3)) > 0 LIMIT $4

-- name: branches_of_project
WITH RECURSIVE found(name) AS (
  SELECT min(branch) FROM runs INDEXED BY runs_by_project_branch WHERE project = $1 AND branch >= $2
  UNION ALL
  SELECT (SELECT min(branch) FROM runs INDEXED BY runs_by_project_branch
          WHERE project = $1 AND branch > name)
  FROM found WHERE name IS NOT NULL)
SELECT $1, name FROM found WHERE instr(lower(name), lower($3)) > 0 LIMIT $4

-- name: last_runs_at
-- One for each series and branch, or with $3 for each series on that branch.
SELECT max(id) FROM runs INDEXED BY runs_by_commit
WHERE @at_commit AND branch = coalesce($3, branch) GROUP BY series, branch ORDER BY series, branch

-- name: series_at
SELECT DISTINCT (SELECT name FROM series WHERE id = runs.series) FROM runs INDEXED BY runs_by_commit
WHERE @at_commit ORDER BY 1

-- name: newest_commit
SELECT commit_id FROM runs INDEXED BY runs_by_project_branch
WHERE project = $1 AND branch = $2 AND commit_id <> '' ORDER BY corrected_time DESC, id DESC LIMIT 1
