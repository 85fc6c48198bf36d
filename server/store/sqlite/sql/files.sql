-- Stored files, the results of checking them, and what is kept for a result.

-- name: find_blob
SELECT id FROM blobs WHERE sha256 = $1

-- name: add_blob
INSERT INTO blobs (sha256, size) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING id

-- name: add_blob_part
INSERT INTO blob_parts (blob, position, bytes) VALUES ($1, $2, $3)

-- name: blob
SELECT sha256, size FROM blobs WHERE id = $1

-- name: blob_parts
SELECT bytes FROM blob_parts WHERE blob = $1 ORDER BY position

-- name: blob_part
SELECT bytes FROM blob_parts WHERE blob = $1 AND position = $2

-- name: drop_unused_blob
DELETE FROM blobs WHERE id = $1
  AND NOT EXISTS (SELECT 1 FROM results WHERE input = $1)
  AND NOT EXISTS (SELECT 1 FROM results WHERE report = $1)
  AND NOT EXISTS (SELECT 1 FROM page_data WHERE blob = $1)
  AND NOT EXISTS (SELECT 1 FROM jobs WHERE document = $1)

-- name: find_result
SELECT id FROM results INDEXED BY results_by_input
WHERE input = $1 AND options = $2 AND report = $3 AND plan_hash = $4 ORDER BY id

-- name: add_result
INSERT INTO results
  (input, options, report, format, unwrapped_size, passed, errors, warnings, plan_hash, rules)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) RETURNING id

-- name: arena_columns
arena, name, size, peak_live, lower_bound, capacity, budget

-- name: add_result_arena
INSERT INTO result_arenas (result, @arena_columns) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)

-- name: input_of_result
SELECT input FROM results WHERE id = $1

-- name: input_facts
SELECT sha256, size, unwrapped_size, format, options
FROM results JOIN blobs ON blobs.id = input WHERE results.id = $1

-- name: files_of_run
SELECT sha256, size, unwrapped_size, format, options, report
FROM runs JOIN results ON results.id = result JOIN blobs ON blobs.id = input WHERE runs.id = $1

-- name: any_run_of_result
SELECT 1 FROM runs WHERE result = $1 LIMIT 1

-- name: blobs_of_result
SELECT input FROM results WHERE id = $1
UNION ALL SELECT report FROM results WHERE id = $1
UNION ALL SELECT blob FROM page_data WHERE result = $1

-- name: drop_result
DELETE FROM results WHERE id = $1

-- name: find_reading
SELECT id, passed FROM readings WHERE result = $1 AND reader = $2

-- name: add_reading
INSERT INTO readings (result, reader, passed) VALUES ($1, $2, $3)
ON CONFLICT DO NOTHING RETURNING id

-- name: add_reading_arena
INSERT INTO reading_arenas (reading, @arena_columns) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)

-- name: reading_arenas
SELECT @arena_columns FROM reading_arenas WHERE reading = $1

-- name: find_page_data
SELECT blob FROM page_data WHERE result = $1 AND build = $2

-- name: add_page_data
INSERT INTO page_data (result, build, blob, packed_size) VALUES ($1, $2, $3, $4)

-- name: evict_page_data
-- That of other builds than $1, and the oldest of the rest until $2 bytes are left.
DELETE FROM page_data WHERE build <> $1 OR id IN (
  SELECT id FROM (SELECT id, sum(packed_size) OVER (ORDER BY id DESC) AS total
                  FROM page_data WHERE build = $1) AS sizes
  WHERE total > $2)
RETURNING blob
