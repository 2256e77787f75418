-- Who an actor and its keys are to the sign-on provider
-- depends: 0001_core

-- migrate: apply

ALTER TABLE actors ADD COLUMN subject text COLLATE "C";
ALTER TABLE keys ADD COLUMN subject text COLLATE "C";

CREATE INDEX revoked_subjects ON keys (workspace, subject) WHERE revoked_at IS NOT NULL;

-- migrate: rollback
