-- The queue of background work. A state below 2 is queued or running.

-- name: job_columns
jobs.id, jobs.result, kind, state, time_limit, requested, outcome, claim, lapses

-- name: jobs_of_run
SELECT @job_columns FROM runs JOIN jobs USING (result, project)
WHERE runs.id = $1 ORDER BY kind

-- name: oldest_unleased_job
-- A queued job's lease ends at 0.
SELECT @job_columns FROM jobs WHERE state < 2 AND lease_end <= $1 ORDER BY +id LIMIT 1

-- name: count_waiting_jobs
SELECT count(*) FROM jobs WHERE state < 2

-- name: document_of_job
SELECT document FROM jobs WHERE id = $1

-- name: add_job
INSERT INTO jobs (project, result, kind, state, time_limit, requested)
SELECT project, result, $2, $3, $4, $5 FROM runs WHERE id = $1

-- name: claim_job
-- Unless it has been renewed or settled since it was found in the state $2, at the time $3.
UPDATE jobs SET state = $4, outcome = $5, claim = $6, lapses = $7, lease_end = $8
WHERE id = $1 AND state = $2 AND lease_end <= $3 RETURNING id

-- name: renew_job
UPDATE jobs SET lease_end = $1 WHERE id = $2 AND claim = $3 AND state = $4 RETURNING id

-- name: settle_job
UPDATE jobs SET state = $1, outcome = $2, lease_end = 0
WHERE id = $3 AND claim = $4 AND state = $5 RETURNING id

-- name: set_job_document
UPDATE jobs SET document = $1 WHERE id = $2

-- name: drop_job
DELETE FROM jobs WHERE id = $1 RETURNING document

-- name: drop_jobs_without_run
DELETE FROM jobs WHERE result = $1 AND project = $2
  AND NOT EXISTS (SELECT 1 FROM runs WHERE result = $1 AND +project = $2)
RETURNING document
