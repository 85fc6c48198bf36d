-- Copying a whole database, and finishing its upgrade.

-- name: any_data
SELECT 1 FROM projects UNION ALL SELECT 1 FROM tokens LIMIT 1

-- name: defer_references
PRAGMA defer_foreign_keys = ON

-- name: columns_of_table
-- Each with its SqlValue::Type.
SELECT name, CASE type WHEN 'INTEGER' THEN 0 WHEN 'REAL' THEN 1 WHEN 'TEXT' THEN 2 ELSE 3 END
FROM pragma_table_info($1)

-- name: rows_of_table
SELECT {columns} FROM {table}

-- name: add_row
INSERT INTO {table} ({columns}) VALUES ({parameters})

-- name: last_id
SELECT max(coalesce(max(id), 0), coalesce((SELECT seq FROM sqlite_sequence WHERE name = $1), 0))
FROM {table}

-- name: forget_last_id
DELETE FROM sqlite_sequence WHERE name = $1

-- name: set_last_id
INSERT INTO sqlite_sequence (name, seq) VALUES ($1, $2)

-- name: gather_statistics
-- Nothing: the queries name their indexes.

-- name: stale_projects
SELECT id FROM projects WHERE stale = 1

-- name: set_fresh
UPDATE projects SET stale = 0 WHERE id = $1

-- name: root_commits
SELECT commit_id FROM nodes WHERE project = $1 AND parent IS NULL

-- name: failures_without_rules
SELECT id, report FROM results WHERE passed = 0 AND rules = ''

-- name: set_rules_from_report
-- Format 1 has them only in the report. The warnings are those that it knew.
UPDATE results SET rules = (
  SELECT coalesce(group_concat(key, ' '), '') FROM json_each($1, '$.counts')
  WHERE json_extract(options, '$.strict')
    OR key NOT IN ('unverified', 'unused-tensor', 'idle-at-peak', 'missed-in-place'))
WHERE id = $2
