-- Workspaces, tasks, the event log, receipts and the board
-- depends:

-- migrate: apply

CREATE TABLE installation (
    only_row   boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    partitions integer NOT NULL
);

-- JSON that is written often is stored as `bytea`, so that no commit pays for parsing it.
CREATE FUNCTION as_json(stored bytea) RETURNS json LANGUAGE sql STABLE
RETURN convert_from(stored, 'UTF8')::json;

-- Only the writer changes the tables from here down to the board's. They have no foreign keys: it
-- checks every reference before it writes, and a second check for each row would slow every commit.

CREATE TABLE workspaces (
    name        text COLLATE "C" PRIMARY KEY,
    settings    json    NOT NULL DEFAULT '{}',
    next_number bigint  NOT NULL DEFAULT 1,
    -- No task has an id `T-<n>` with a higher number.
    highest_number bigint NOT NULL DEFAULT 0,
    seq         bigint  NOT NULL DEFAULT 0,
    partition   integer
) WITH (fillfactor = 50);

INSERT INTO workspaces (name) VALUES ('default');

CREATE TABLE actors (
    workspace text COLLATE "C" NOT NULL,
    name      text COLLATE "C" NOT NULL,
    human     boolean NOT NULL,
    -- Who it is to the sign-on provider.
    subject   text COLLATE "C",
    PRIMARY KEY (workspace, name)
);

CREATE TABLE keys (
    workspace   text COLLATE "C" NOT NULL,
    key         text COLLATE "C" NOT NULL,
    actor       text COLLATE "C" NOT NULL,
    role        text NOT NULL CONSTRAINT no_key_is_the_system CHECK (role <> 'system'),
    secret_hash text NOT NULL,
    runtime     text,
    session_id  text,
    task        text,
    created_at  timestamptz NOT NULL,
    revoked_at  timestamptz,
    subject     text COLLATE "C",
    PRIMARY KEY (workspace, key)
);

CREATE INDEX revoked_subjects ON keys (workspace, subject) WHERE revoked_at IS NOT NULL;

-- `document` is the whole task, less the fields that are at their default. The other columns are
-- there to filter on.
CREATE TABLE tasks (
    number           bigint   NOT NULL,
    version          bigint   NOT NULL,
    replaced_version bigint   NOT NULL,
    scheduled_at     timestamptz,
    overdue_at       timestamptz,
    wake_at          timestamptz,
    completed_at     timestamptz,
    document_bytes   integer  NOT NULL,
    priority         smallint NOT NULL,
    stuck            boolean  NOT NULL,
    needs_resolver   boolean  NOT NULL,
    workspace        text COLLATE "C" NOT NULL,
    id               text COLLATE "C" NOT NULL,
    status           text COLLATE "C" NOT NULL,
    kind             text COLLATE "C" NOT NULL,
    project          text COLLATE "C",
    assigned_to      text COLLATE "C",
    assignee         text COLLATE "C",
    tags             text[]   NOT NULL,
    -- The agent whose launch can start now.
    launch_for       text COLLATE "C",
    -- Those that have a launch to finish. Null if the task never had a launch.
    dispatchers      text[],
    event_runs       bigint[] NOT NULL,
    document         bytea COMPRESSION lz4 NOT NULL,
    PRIMARY KEY (workspace, id),
    CONSTRAINT held_task_has_a_holder
        CHECK (assignee IS NOT NULL OR status NOT IN ('claimed', 'in_progress', 'in_review'))
);

-- `status` leads so that the planner never takes this index for a lookup by id.
CREATE INDEX tasks_by_status ON tasks (status, workspace, number);
CREATE INDEX tasks_ready ON tasks (workspace, priority, number)
    WHERE status = 'pending' AND kind <> 'project';
CREATE INDEX tasks_by_completion ON tasks (status, workspace, completed_at)
    WHERE completed_at IS NOT NULL;
CREATE INDEX tasks_by_project ON tasks (project, workspace) WHERE project IS NOT NULL;
CREATE INDEX nested_projects ON tasks (project, workspace)
    WHERE project IS NOT NULL AND kind = 'project';
CREATE INDEX tasks_for_the_clock ON tasks (wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX tasks_for_the_resolver ON tasks (workspace, number) WHERE needs_resolver;
CREATE INDEX tasks_to_launch ON tasks (launch_for, workspace, priority, number)
    WHERE launch_for IS NOT NULL;
CREATE INDEX tasks_with_sessions ON tasks (workspace) WHERE dispatchers <> '{}';

-- For the filters of lists. A task that is only created, claimed and completed enters none of these.
CREATE INDEX projects_by_status ON tasks (status, workspace, number) WHERE kind = 'project';
CREATE INDEX tasks_stuck ON tasks (status, workspace) WHERE stuck;
CREATE INDEX tasks_scheduled ON tasks (scheduled_at, workspace)
    WHERE status = 'pending' AND scheduled_at IS NOT NULL;
CREATE INDEX tasks_awaiting_assignee ON tasks (assignee, status, workspace, number)
    WHERE status IN ('pending', 'blocked') AND assignee IS NOT NULL;
CREATE INDEX tasks_by_tag ON tasks USING gin (tags) WITH (gin_pending_list_limit = 256)
    WHERE tags <> '{}';

-- For `task.claim_next` with a filter. Nor does such a task enter these.
CREATE INDEX ready_by_project ON tasks (project, workspace, priority, number)
    WHERE status = 'pending' AND kind <> 'project' AND project IS NOT NULL;
CREATE INDEX ready_by_kind ON tasks (kind, workspace, priority, number)
    WHERE status = 'pending' AND kind NOT IN ('project', 'other');
-- No other index can serve this expression, so a plan made without statistics must take this one.
CREATE FUNCTION pending_tags(status text, tags text[]) RETURNS text[] LANGUAGE sql IMMUTABLE
RETURN CASE WHEN status = 'pending' THEN nullif(tags, '{}') END;
CREATE INDEX ready_by_tag ON tasks USING gin (pending_tags(status, tags))
    WITH (gin_pending_list_limit = 64) WHERE pending_tags(status, tags) IS NOT NULL;

-- How many tasks there are of each sort. See `foundation/tallies.py`.
CREATE TABLE task_tallies (
    workspace text COLLATE "C" NOT NULL,
    dimension text COLLATE "C" NOT NULL,
    name      text COLLATE "C" NOT NULL,
    status    text COLLATE "C" NOT NULL,
    kind      text COLLATE "C" NOT NULL,
    priority  smallint NOT NULL,
    count     bigint   NOT NULL,
    PRIMARY KEY (workspace, dimension, name, status, kind, priority)
) WITH (fillfactor = 50);

CREATE FUNCTION is_ready(task tasks, at timestamptz) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN task.status = 'pending' AND task.kind <> 'project'
    AND (task.scheduled_at IS NULL OR task.scheduled_at <= at);

-- For reading many tasks at once. Parsing a short document here would cost more than sending it.
CREATE FUNCTION without_texts(document bytea, size integer) RETURNS bytea LANGUAGE sql STABLE
RETURN CASE WHEN size < 4096 THEN document ELSE convert_to((
    as_json(document)::jsonb
        - '{description,context_notes,acceptance_criteria,scope,metadata,summary,deliverables}'::text[]
)::text, 'UTF8') END;

-- A project and those nested in it.
CREATE FUNCTION project_tree(in_workspace text, root text) RETURNS text[] LANGUAGE sql STABLE STRICT
RETURN ARRAY(
    WITH RECURSIVE tree (id) AS (
        SELECT root COLLATE "C"
        UNION
        SELECT nested.id FROM tree, LATERAL (
            SELECT id FROM tasks
            WHERE project = tree.id AND workspace = in_workspace AND kind = 'project' OFFSET 0
        ) nested
    )
    SELECT id FROM tree
);

-- The reverse of each task's `depends_on`.
CREATE TABLE edges (
    workspace  text COLLATE "C" NOT NULL,
    depends_on text COLLATE "C" NOT NULL,
    task       text COLLATE "C" NOT NULL,
    PRIMARY KEY (workspace, depends_on, task),
    CONSTRAINT no_task_waits_for_itself CHECK (task <> depends_on)
);

-- Apart from `tasks`, where every change of status would index all the words again.
CREATE TABLE task_words (
    workspace text COLLATE "C" NOT NULL,
    id        text COLLATE "C" NOT NULL,
    number    bigint   NOT NULL,
    words     tsvector NOT NULL,
    PRIMARY KEY (workspace, number)
);

CREATE INDEX task_words_search ON task_words USING gin (words) WITH (gin_pending_list_limit = 512);

CREATE TABLE notes (
    workspace  text COLLATE "C" NOT NULL,
    task       text COLLATE "C" NOT NULL,
    seq        bigint  NOT NULL,
    kind       text    NOT NULL,
    actor      text    NOT NULL,
    attempt    integer NOT NULL,
    created_at timestamptz NOT NULL,
    text       text COMPRESSION lz4 NOT NULL,
    PRIMARY KEY (workspace, task, seq)
);

CREATE TABLE agents (
    workspace text COLLATE "C" NOT NULL,
    name      text COLLATE "C" NOT NULL,
    document  json NOT NULL,
    PRIMARY KEY (workspace, name)
) WITH (fillfactor = 50);

CREATE TABLE transcripts (
    workspace text COLLATE "C" NOT NULL,
    task      text COLLATE "C" NOT NULL,
    session   text COLLATE "C" NOT NULL,
    number    bigint NOT NULL,
    entry     json COMPRESSION lz4 NOT NULL,
    stored_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (workspace, task, session, number)
);

CREATE INDEX transcripts_by_age ON transcripts (stored_at);

-- The log. A row is a run of consecutive events, named by its last `seq`.
CREATE TABLE event_runs (
    workspace text COLLATE "C" NOT NULL,
    last_seq  bigint NOT NULL,
    first_seq bigint NOT NULL,
    types     text[] NOT NULL,
    events    bytea COMPRESSION lz4 NOT NULL,
    PRIMARY KEY (workspace, last_seq)
);

ALTER TABLE event_runs ALTER events SET STORAGE MAIN;
CREATE INDEX board_resets ON event_runs (workspace, last_seq) WHERE 'board.reset' = ANY(types);

-- How far each workspace's log is known to have reached NATS.
CREATE TABLE relay_positions (
    workspace text COLLATE "C" PRIMARY KEY,
    seq       bigint NOT NULL
);

-- The replies of one commit share a row, where they compress well. A receipt points into it.
CREATE TABLE reply_runs (
    id         bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
    created_at timestamptz NOT NULL,
    commands   text[]  COMPRESSION lz4 NOT NULL,
    replies    bytea[] COMPRESSION lz4 NOT NULL
);

ALTER TABLE reply_runs ALTER commands SET STORAGE MAIN, ALTER replies SET STORAGE MAIN;

-- `command` is the workspace, the key and the command's id.
CREATE TABLE receipts (
    reply_run bigint  NOT NULL,
    digest    bigint  NOT NULL,
    position  integer NOT NULL,
    command   text COLLATE "C" PRIMARY KEY
);

-- A parameter of the writer's commit that is not a row of a table.
CREATE TYPE task_text AS (workspace text, id text, number bigint, words text);

CREATE FUNCTION require_swapped(swapped bigint, expected bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF swapped <> expected THEN
        RAISE serialization_failure USING MESSAGE = 'a row changed behind the writer';
    END IF;
END
$$;

-- The projector's tables. It can rebuild them from the log.

CREATE TABLE boards (
    workspace text COLLATE "C" PRIMARY KEY,
    seq       bigint NOT NULL DEFAULT 0,
    reset_seq bigint NOT NULL DEFAULT 0,
    snapshot  json COMPRESSION lz4
) WITH (fillfactor = 50);

-- See `projector/decks.py`.
CREATE TABLE board_decks (
    workspace text COLLATE "C" NOT NULL,
    family    text COLLATE "C" NOT NULL,
    section   text COLLATE "C" NOT NULL,
    place     bigint,
    cards     bytea COMPRESSION lz4 NOT NULL,
    PRIMARY KEY (workspace, family, section)
);

CREATE INDEX board_sections ON board_decks (section, workspace, place) WHERE place IS NOT NULL;

CREATE TABLE board_tallies (
    workspace text COLLATE "C" NOT NULL,
    dimension text COLLATE "C" NOT NULL,
    name      text COLLATE "C" NOT NULL,
    status    text COLLATE "C" NOT NULL,
    count     bigint NOT NULL,
    PRIMARY KEY (workspace, dimension, name, status)
) WITH (fillfactor = 50);

-- The tasks that were created in, entered and left a status, and how long those had been in it.
CREATE TABLE board_flow (
    workspace text COLLATE "C" NOT NULL,
    minute    timestamptz NOT NULL,
    status    text COLLATE "C" NOT NULL,
    created   integer NOT NULL,
    entered   integer NOT NULL,
    exited    integer NOT NULL,
    seconds   double precision NOT NULL,
    PRIMARY KEY (workspace, minute, status)
) WITH (fillfactor = 50);

-- The gateway's: sign-in links and browsers' sessions, by the hash of their secret.
CREATE TABLE browser_passes (
    secret_hash text COLLATE "C" PRIMARY KEY,
    purpose     text NOT NULL,
    workspace   text COLLATE "C" NOT NULL,
    key         text COLLATE "C" NOT NULL,
    expires_at  timestamptz NOT NULL,
    -- When the credential that it was made from ends, if it does.
    not_after   timestamptz
);

CREATE INDEX browser_passes_by_expiry ON browser_passes (expires_at);
CREATE INDEX browser_passes_by_key ON browser_passes (workspace, key);

-- migrate: rollback
