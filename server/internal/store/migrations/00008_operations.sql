-- +goose Up

CREATE TABLE triggers (
    name       TEXT PRIMARY KEY,
    spec       TEXT NOT NULL, -- JSON
    secret     TEXT NOT NULL, -- sealed
    updated_at BIGINT NOT NULL,
    updated_by TEXT NOT NULL
);

-- Whoever moves due_at on, in the transaction that creates the run, has started that occurrence.
CREATE TABLE trigger_states (
    name        TEXT PRIMARY KEY REFERENCES triggers (name) ON DELETE CASCADE,
    flow_id     TEXT NOT NULL,
    revision    TEXT NOT NULL, -- new with each save
    due_at      BIGINT,
    last_at     BIGINT,
    last_run_id TEXT NOT NULL,
    last_note   TEXT NOT NULL -- why the last occurrence started no run
);
CREATE INDEX trigger_states_by_due ON trigger_states (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX trigger_states_by_flow ON trigger_states (flow_id);

CREATE TABLE webhooks (
    name       TEXT PRIMARY KEY,
    spec       TEXT NOT NULL, -- JSON
    secret     TEXT NOT NULL, -- sealed
    updated_at BIGINT NOT NULL,
    updated_by TEXT NOT NULL
);

CREATE TABLE webhook_deliveries (
    id         TEXT PRIMARY KEY,
    webhook    TEXT NOT NULL REFERENCES webhooks (name) ON DELETE CASCADE,
    body       TEXT NOT NULL,
    status     TEXT NOT NULL,
    attempts   BIGINT NOT NULL, -- grows with each claim, and fences the result
    due_at     BIGINT, -- the next attempt, while it is pending
    error      TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX webhook_deliveries_by_due ON webhook_deliveries (webhook, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX webhook_deliveries_by_webhook ON webhook_deliveries (webhook, id);

-- The trace of the request that started a run. There are rows only while tracing is on.
CREATE TABLE run_traces (
    run_id      TEXT PRIMARY KEY,
    traceparent TEXT NOT NULL
);

-- Retention finds what belongs to a run by these.
CREATE INDEX run_requests_by_run ON run_requests (run_id);
CREATE INDEX page_calls_by_run ON page_calls (run_id);
CREATE INDEX input_recipients_by_input ON input_recipients (input_id);
