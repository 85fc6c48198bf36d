-- Format version 3: a run without a commit is recognised by its upload's key.

ALTER TABLE runs ADD COLUMN upload_key TEXT;  -- The SHA-256 of its Idempotency-Key, in hexadecimal.
CREATE UNIQUE INDEX runs_by_upload_key ON runs (result, series, branch, upload_key)
  WHERE upload_key IS NOT NULL;
