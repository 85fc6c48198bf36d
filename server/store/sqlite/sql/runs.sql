-- Runs, and the lines of commits that they lie on.

-- name: node_and_ancestors
-- The ancestors are left out, since there is no round trip to save.
SELECT id, commit_id, parent FROM nodes WHERE id = $1

-- name: nodes_of_commit
SELECT id, commit_id, parent FROM nodes WHERE project = $1 AND commit_id = $2 ORDER BY id DESC

-- name: children_of_node
SELECT id, commit_id, parent FROM nodes WHERE parent = $1 ORDER BY id

-- name: add_node
INSERT INTO nodes (project, commit_id) VALUES ($1, $2) RETURNING id

-- name: set_parent
UPDATE nodes SET parent = $1 WHERE id = $2

-- name: at_commit
-- The last condition is that of the index.
project = $1 AND commit_id = $2 AND commit_id <> ''

-- name: first_commit_from
SELECT commit_id FROM runs INDEXED BY runs_by_commit
WHERE project = $1 AND commit_id >= $2 AND commit_id <> '' ORDER BY commit_id LIMIT 1

-- name: any_corrected_time_at
SELECT corrected_time FROM runs INDEXED BY runs_by_commit WHERE @at_commit
ORDER BY series, id LIMIT 1

-- name: corrected_times_at
SELECT count(*), min(corrected_time), max(corrected_time) FROM runs INDEXED BY runs_by_commit
WHERE @at_commit

-- name: raise_run_times
UPDATE runs INDEXED BY runs_by_commit SET corrected_time = $3
WHERE @at_commit AND corrected_time < $3

-- name: latest_corrected_time
SELECT max(corrected_time) FROM runs WHERE series = $1

-- name: runs
-- A row for each arena, or one with none.
SELECT id, series, branch, commit_id, base, parent, time, passed, baseline, previous, reason,
  commits_back, line_end, time <> uploaded, corrected_time, reader, notable, @arena_columns
FROM runs LEFT JOIN result_arenas USING (result) WHERE id = $1

-- name: facts_of_runs
-- The last column says whether its commit has another plan in the series.
SELECT runs.id, series.name, source, signature, uploaded, result, errors, warnings, rules, EXISTS (
  SELECT 1 FROM runs other INDEXED BY runs_by_commit
  WHERE other.project = runs.project AND other.commit_id = runs.commit_id AND other.commit_id <> ''
    AND other.series = runs.series AND other.reader = runs.reader AND other.result <> runs.result
    AND (SELECT plan_hash FROM results its WHERE its.id = other.result) <> results.plan_hash)
FROM runs JOIN series ON series.id = runs.series JOIN results ON results.id = result
WHERE runs.id = $1

-- name: place_of_run
SELECT commit_id, time, corrected_time, baseline FROM runs WHERE id = $1

-- name: result_of_run
SELECT result FROM runs WHERE id = $1

-- name: projects_of_runs
SELECT id, project FROM runs WHERE id = $1

-- name: same_input_at_commit
-- This and the next two take an input, a series and a branch.
SELECT runs.id, format, runs.passed, options
FROM results CROSS JOIN runs INDEXED BY runs_by_result ON result = results.id
WHERE input = $1 AND series = $2 AND branch = $3 AND nullif(commit_id, '') = $4

-- name: same_input_with_key
SELECT runs.id, format, runs.passed, options
FROM results CROSS JOIN runs INDEXED BY runs_by_upload_key ON result = results.id
WHERE input = $1 AND series = $2 AND branch = $3 AND upload_key = $4

-- name: same_input_just_before
SELECT runs.id, format, runs.passed, options
FROM runs NOT INDEXED CROSS JOIN results ON results.id = result
WHERE input = $1 AND commit_id = '' AND runs.id = (
  SELECT id FROM runs INDEXED BY runs_by_series_branch
  WHERE series = $2 AND branch = $3 AND time <= $4 ORDER BY time DESC, id DESC LIMIT 1)

-- name: add_run
INSERT INTO runs (project, series, branch, commit_id, base, source, signature, parent, time,
  corrected_time, uploaded, result, passed, reader, upload_key, baseline, previous, reason,
  commits_back, line_end, notable)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20,
  $21)
RETURNING id

-- name: set_origin
UPDATE runs SET parent = $1, base = $2 WHERE id = $3

-- name: set_signature
UPDATE runs SET signature = $1 WHERE id = $2 AND $1 <> coalesce(signature, '')

-- name: set_links
UPDATE runs
SET baseline = $1, previous = $2, reason = $3, commits_back = $4, line_end = $5, notable = $6
WHERE id = $7

-- name: drop_run
DELETE FROM runs WHERE id = $1 RETURNING result

-- name: runs_at
SELECT id, branch, passed FROM runs INDEXED BY runs_by_commit
WHERE @at_commit AND series = $3 ORDER BY id DESC LIMIT $4

-- name: runs_before
SELECT id, commit_id FROM runs INDEXED BY runs_by_series_branch
WHERE series = $1 AND branch = $2 AND (time, id) < ($3, $4) ORDER BY time DESC, id DESC LIMIT $5

-- name: passing_runs_before
SELECT id, commit_id FROM runs INDEXED BY runs_passed
WHERE passed = 1 AND series = $1 AND branch = $2 AND (time, id) < ($3, $4)
ORDER BY time DESC, id DESC LIMIT $5

-- name: next_on_branch
SELECT id FROM runs INDEXED BY runs_by_series_branch
WHERE series = $1 AND branch = $2 AND (time, id) > ($3, $4) ORDER BY time, id LIMIT 1

-- name: runs_with_parent
SELECT id FROM runs INDEXED BY runs_by_parent WHERE parent = $1 AND series = $2 ORDER BY id

-- name: runs_with_base
SELECT id FROM runs INDEXED BY runs_by_base WHERE series = $1 AND base = $2 AND base <> ''
ORDER BY id

-- name: runs_with_previous
SELECT id FROM runs WHERE previous = $1 ORDER BY id

-- name: run_and_earlier
-- The earlier ones are left out, since there is no round trip to save.
SELECT $1

-- name: runs_with_baseline_by_time
SELECT id FROM runs WHERE baseline = $1 AND reason >= 2 ORDER BY id

-- name: runs_with_line_end
SELECT id FROM runs WHERE line_end = $1 ORDER BY id

-- name: default_branch_fallbacks_after
SELECT id FROM runs INDEXED BY runs_borrowing WHERE reason = 3 AND series = $1 AND time >= $2
ORDER BY time, id

-- name: runs_ordered_by_time
SELECT id FROM runs WHERE series = $1 AND reason >= 2 ORDER BY corrected_time, id

-- name: notable_runs
SELECT id FROM runs WHERE series = $1 AND notable = 1 ORDER BY corrected_time, id

-- name: nearest_notable
WITH RECURSIVE line(id) AS (
  SELECT $1 UNION SELECT baseline FROM line CROSS JOIN runs USING (id) WHERE notable = 0)
SELECT id FROM line CROSS JOIN runs USING (id) WHERE notable = 1

-- name: runs_by_branch_and_age
SELECT id, branch, commit_id, time, passed FROM runs WHERE series = $1
ORDER BY branch DESC, corrected_time DESC, id DESC
