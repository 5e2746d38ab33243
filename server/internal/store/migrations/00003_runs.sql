-- +goose Up

-- What runs pin, stored once however many share it.
CREATE TABLE run_snapshots (
    hash TEXT PRIMARY KEY,
    body TEXT NOT NULL
);
CREATE TABLE run_snapshot_flows (
    flow_id TEXT NOT NULL,
    hash    TEXT NOT NULL,
    PRIMARY KEY (flow_id, hash)
) WITHOUT ROWID;

-- Every commit of a run rewrites its row, so large values live in run_events:
-- the input in the first event, the output in the last.
CREATE TABLE runs (
    id           TEXT PRIMARY KEY,
    root_id      TEXT NOT NULL,
    parent_id    TEXT NOT NULL, -- empty for a root
    parent_step  TEXT NOT NULL,
    flow_id      TEXT NOT NULL,
    flow_version TEXT NOT NULL, -- empty for a draft
    flow_kind    TEXT NOT NULL,
    snapshot     TEXT NOT NULL,
    app          TEXT NOT NULL,
    tenant       TEXT NOT NULL,
    user_id      TEXT NOT NULL,
    tab          TEXT NOT NULL, -- on a root: the tab that its tree stays with
    started_by   TEXT NOT NULL,
    status       TEXT NOT NULL,
    epoch        BIGINT NOT NULL, -- grows with each claim, and fences every write
    last_event   BIGINT NOT NULL,
    worked       BIGINT NOT NULL, -- microseconds, waiting excluded
    due_at       BIGINT, -- on a root: now if Pending, the lease's end if Running, else its timer
    error        TEXT,
    created_at   BIGINT NOT NULL,
    ended_at     BIGINT
) WITHOUT ROWID /* often updated */;
CREATE INDEX runs_by_due ON runs (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX runs_by_status ON runs (status, id);
CREATE INDEX runs_by_flow ON runs (flow_id, id);
-- A run that goes straight through never enters this one.
CREATE INDEX runs_by_flow_and_status ON runs (flow_id, status, id) WHERE status <> 'Running' AND status <> 'Succeeded';
CREATE INDEX runs_by_app ON runs (app, id) WHERE app <> '';
CREATE INDEX runs_by_user ON runs (user_id, id) WHERE user_id <> '';
CREATE INDEX runs_by_parent ON runs (parent_id, id) WHERE parent_id <> '';
CREATE INDEX runs_by_root ON runs (root_id, status) WHERE parent_id <> '';

-- A run's history, which is also its journal.
CREATE TABLE run_events (
    run_id TEXT NOT NULL,
    id     BIGINT NOT NULL,
    type   TEXT NOT NULL,
    step   TEXT NOT NULL,
    at     BIGINT NOT NULL,
    data   TEXT,
    value  TEXT,
    PRIMARY KEY (run_id, id)
) WITHOUT ROWID;

-- Open waits. Whoever deletes the row decides how the wait ends.
CREATE TABLE run_waits (
    run_id TEXT NOT NULL,
    step   TEXT NOT NULL,
    topic  TEXT NOT NULL,
    wanted TEXT,
    PRIMARY KEY (run_id, step)
) WITHOUT ROWID;
CREATE INDEX run_waits_by_topic ON run_waits (topic) WHERE topic <> '';

CREATE TABLE run_requests (
    key         TEXT PRIMARY KEY, -- a digest of the principal and its Idempotency-Key
    fingerprint TEXT NOT NULL,
    run_id      TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE input_requests (
    id         TEXT PRIMARY KEY,
    run_id     TEXT NOT NULL,
    step       TEXT NOT NULL,
    status     TEXT NOT NULL,
    request    TEXT NOT NULL, -- JSON, as it was asked
    answer     TEXT
);
CREATE INDEX input_requests_by_run ON input_requests (run_id, step);
CREATE INDEX input_requests_by_status ON input_requests (status, id);

-- Which users of an app a question is put to.
CREATE TABLE input_recipients (
    subject  TEXT NOT NULL,
    input_id TEXT NOT NULL,
    PRIMARY KEY (subject, input_id)
) WITHOUT ROWID;

CREATE TABLE work_items (
    id     TEXT PRIMARY KEY,
    entry  TEXT NOT NULL,
    run_id TEXT NOT NULL UNIQUE
);
CREATE INDEX work_items_by_entry ON work_items (entry, id);
