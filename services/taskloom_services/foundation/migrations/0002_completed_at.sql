-- Finding the tasks that ended lately
-- depends: 0001_core

-- migrate: apply

ALTER TABLE tasks ADD COLUMN completed_at timestamptz;

UPDATE tasks SET completed_at = (document ->> 'completed_at')::timestamptz
WHERE status IN ('completed', 'failed');

CREATE INDEX tasks_by_completion ON tasks (status, workspace, completed_at)
    WHERE completed_at IS NOT NULL;

-- migrate: rollback
