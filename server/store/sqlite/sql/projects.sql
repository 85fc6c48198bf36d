-- Projects, their settings and series, and tokens.

-- name: project_head_columns
projects.id, name, default_branch, default_branch_set,
EXISTS (SELECT 1 FROM limits WHERE limits.project = projects.id)

-- name: project_head
SELECT @project_head_columns FROM projects WHERE id = $1

-- name: project_head_by_name
SELECT @project_head_columns FROM projects WHERE name = $1

-- name: project_head_by_run
SELECT @project_head_columns FROM runs JOIN projects ON projects.id = project WHERE runs.id = $1

-- name: find_project
SELECT id FROM projects WHERE name = $1

-- name: add_project
INSERT INTO projects (name, created) VALUES ($1, $2) ON CONFLICT DO NOTHING

-- name: all_projects
SELECT id, name, public FROM projects ORDER BY name

-- name: project_totals
SELECT name, created,
  (SELECT count(*) FROM series WHERE project = $1),
  (SELECT sum(run_count) FROM series WHERE project = $1),
  (SELECT sum(count) FROM series CROSS JOIN open_counts ON series = series.id
   WHERE project = $1 AND branch = default_branch),
  (SELECT time FROM runs INDEXED BY runs_by_project WHERE project = $1
   ORDER BY corrected_time DESC, id DESC LIMIT 1)
FROM projects WHERE id = $1

-- name: settings
SELECT public, example, description, default_branch, default_branch_set FROM projects WHERE id = $1

-- name: set_settings
UPDATE projects
SET public = $1, example = $2, description = $3, default_branch = $4, default_branch_set = $5
WHERE id = $6

-- name: limits_columns
tolerance_bytes, tolerance_percent, pinned_commit, arena, size

-- name: limits_of_project
-- A row for each budget, or one with none.
SELECT series, @limits_columns FROM limits LEFT JOIN budgets USING (project, series)
WHERE project = $1

-- name: limits_of_series
-- The same for some series. The id 0 stands for the project as a whole.
SELECT $1, @limits_columns FROM limits LEFT JOIN budgets USING (project, series)
WHERE project = $2 AND series = coalesce((SELECT name FROM series WHERE id = $1), '')

-- name: limits_without_series
SELECT series FROM limits WHERE project = $1 AND series <> ''
  AND (SELECT id FROM series WHERE project = $1 AND name = limits.series) IS NULL
ORDER BY series

-- name: add_limits
INSERT INTO limits (project, series, tolerance_bytes, tolerance_percent, pinned_commit)
VALUES ($1, $2, $3, $4, $5)

-- name: add_budget
INSERT INTO budgets (project, series, arena, size) VALUES ($1, $2, $3, $4)

-- name: drop_limits
DELETE FROM limits WHERE project = $1

-- name: find_series
SELECT id FROM series WHERE project = $1 AND name = $2

-- name: series_of_project
SELECT id, name FROM series WHERE project = $1 ORDER BY name

-- name: add_series
INSERT INTO series (project, name) VALUES ($1, $2) RETURNING id

-- name: count_runs
UPDATE series SET run_count = run_count + $2 WHERE id = $1

-- name: drop_empty_series
DELETE FROM series WHERE id = $1 AND run_count = 0

-- name: owner_of_project
SELECT name, public FROM projects WHERE name = $1

-- name: owner_of_run
SELECT name, public FROM runs JOIN projects ON projects.id = project WHERE runs.id = $1

-- name: any_token
SELECT 1 FROM tokens LIMIT 1

-- name: valid_token
SELECT id, name, project, scope, created, revoked FROM tokens WHERE sha256 = $1 AND revoked IS NULL

-- name: all_tokens
SELECT id, name, project, scope, created, revoked FROM tokens ORDER BY id

-- name: add_token
INSERT INTO tokens (sha256, name, project, scope, created) VALUES ($1, $2, $3, $4, $5) RETURNING id

-- name: revoke_token
UPDATE tokens SET revoked = coalesce(revoked, $1) WHERE id = $2 RETURNING id
