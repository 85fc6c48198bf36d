-- Copying a whole database, and finishing its upgrade.

-- name: any_data
SELECT 1 FROM projects UNION ALL SELECT 1 FROM tokens LIMIT 1

-- name: defer_references
SET CONSTRAINTS ALL DEFERRED

-- name: columns_of_table
-- Each with its SqlValue::Type.
SELECT attname, CASE atttypid::regtype::text
  WHEN 'bigint' THEN 0 WHEN 'double precision' THEN 1 WHEN 'text' THEN 2 ELSE 3 END
FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped

-- name: rows_of_table
SELECT {columns} FROM {table}

-- name: add_row
INSERT INTO {table} ({columns}) VALUES ({parameters})

-- name: last_id
SELECT greatest(max(id), pg_sequence_last_value(pg_get_serial_sequence($1, 'id')))
FROM {table}

-- name: forget_last_id
-- Nothing: the next one replaces it.

-- name: set_last_id
SELECT setval(pg_get_serial_sequence($1, 'id'), $2)

-- name: gather_statistics
ANALYZE {table}

-- name: stale_projects
SELECT id FROM projects WHERE stale = 1

-- name: set_fresh
UPDATE projects SET stale = 0 WHERE id = $1

-- name: root_commits
SELECT commit_id FROM nodes WHERE project = $1 AND parent IS NULL

-- name: failures_without_rules
SELECT id, report FROM results WHERE passed = 0 AND rules = ''

-- name: set_rules_from_report
-- Nothing: every format on PostgreSQL has them.
