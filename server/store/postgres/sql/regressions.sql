-- Regressions, and the acceptances that cover them.

-- name: regression_columns
run, position, series, branch, commit_id, time, corrected_time, mended_by, accepted, duplicate,
kind, arena, arena_name, against_pinned, against, size, delta, allowed, baseline_size,
failing_between, reader

-- name: regressions_of_run
SELECT @regression_columns FROM regressions WHERE run = $1 ORDER BY position

-- name: regressions_resolved_by
SELECT @regression_columns FROM regressions WHERE mended_by = $1 ORDER BY +run, position

-- name: regressions_at
SELECT @regression_columns FROM regressions
WHERE project = $1 AND commit_id = $2 AND series = $3 ORDER BY +run, position

-- name: regressions_from
SELECT @regression_columns FROM regressions
WHERE series = $1 AND baseline_size = $2 ORDER BY +run, position

-- name: add_regression
INSERT INTO regressions (run, position, project, series, branch, commit_id, time, corrected_time,
  kind, arena, arena_name, against_pinned, against, size, delta, allowed, baseline_size,
  failing_between, reader)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19)

-- name: drop_regressions
DELETE FROM regressions WHERE run = $1

-- name: raise_regression_times
UPDATE regressions SET corrected_time = $3
WHERE @at_commit AND +corrected_time < $3

-- name: set_resolved_by
UPDATE regressions SET mended_by = $1 WHERE run = $2 AND position = $3

-- name: set_duplicate
UPDATE regressions SET duplicate = $1 WHERE run = $2 AND position = $3

-- name: set_accepted
UPDATE regressions SET accepted = $1 WHERE run = $2 AND position = $3

-- name: count_if_open
INSERT INTO open_counts (series, branch, kind, count)
SELECT series, branch, kind, $1 FROM regressions
WHERE run = $2 AND position = $3 AND +mended_by IS NULL AND accepted = 0 AND duplicate <> $4
ON CONFLICT (series, branch, kind) DO UPDATE SET count = open_counts.count + excluded.count

-- name: acceptance_columns
id, series, a.run, commit_id, branch, time, note, accepted_by, expires, arena IS NOT NULL, arena,
arena_name, baseline_size, size, budget

-- name: acceptances_of_series
SELECT @acceptance_columns, withdrawn FROM acceptances a WHERE series = $1 ORDER BY +id

-- name: acceptances_covering
SELECT @acceptance_columns, c.withdrawn FROM coverage c JOIN acceptances a ON id = acceptance
WHERE c.run = $1 AND position = $2 ORDER BY acceptance

-- name: acceptances_bearing_on
-- Those given at a run, and a row for each of its regressions that another covers.
SELECT @acceptance_columns, withdrawn, run FROM acceptances a WHERE run = ANY($1)
UNION ALL
SELECT @acceptance_columns, c.withdrawn, c.run
FROM coverage c JOIN acceptances a ON id = acceptance WHERE c.run = ANY($1) AND a.run <> c.run

-- name: add_acceptance
INSERT INTO acceptances (series, run, commit_id, branch, time, note, accepted_by, arena, arena_name,
  baseline_size, size, budget)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)

-- name: set_withdrawn
UPDATE acceptances SET withdrawn = $1 WHERE id = $2

-- name: set_expiry
UPDATE acceptances SET expires = $1 WHERE id = $2

-- name: exemptions
SELECT acceptance, run, commit_id, time FROM exemptions WHERE acceptance = ANY($1)
ORDER BY acceptance, run

-- name: add_exemption
INSERT INTO exemptions (acceptance, run, commit_id, time) VALUES ($1, $2, $3, $4)

-- name: add_coverage
INSERT INTO coverage (run, position, acceptance, withdrawn) VALUES ($1, $2, $3, $4)

-- name: drop_coverage
DELETE FROM coverage WHERE run = $1 AND position = $2
