-- +goose Up

-- One row, changed to learn whether the disk takes writes again.
CREATE TABLE write_probe (count BIGINT NOT NULL);
INSERT INTO write_probe (count) VALUES (0);

CREATE TABLE apps (
    name       TEXT PRIMARY KEY,
    origins    TEXT NOT NULL, -- JSON array
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
);

CREATE TABLE tokens (
    id         TEXT PRIMARY KEY,
    hash       TEXT NOT NULL UNIQUE, -- SHA-256 of the secret, in hex
    kind       TEXT NOT NULL,
    name       TEXT NOT NULL,
    role       TEXT NOT NULL,
    app        TEXT NOT NULL,
    tenant     TEXT NOT NULL,
    user_id    TEXT NOT NULL,
    scope      TEXT NOT NULL, -- of an agent token
    parent_id  TEXT NOT NULL, -- for a console session, the token that signed in
    created_by TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    revoked_at BIGINT
);
CREATE INDEX tokens_by_kind ON tokens (kind, id);
CREATE INDEX tokens_by_subject ON tokens (app, tenant, user_id);
CREATE INDEX tokens_by_parent ON tokens (parent_id) WHERE parent_id <> '';
CREATE INDEX tokens_by_expiry ON tokens (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE audit (
    seq       INTEGER PRIMARY KEY AUTOINCREMENT,
    at        BIGINT NOT NULL,
    principal TEXT NOT NULL,
    token_id  TEXT NOT NULL,
    action    TEXT NOT NULL,
    target    TEXT NOT NULL
);
CREATE INDEX audit_by_target ON audit (target, seq);

CREATE TABLE receipts (
    seq         INTEGER PRIMARY KEY AUTOINCREMENT,
    id          TEXT NOT NULL UNIQUE,
    app         TEXT NOT NULL,
    tenant      TEXT NOT NULL,
    user_id     TEXT NOT NULL, -- empty when the page never learned whose it was
    tab         TEXT NOT NULL, -- the tab that delivered it
    action      TEXT NOT NULL, -- without the record of a row action
    ok          BOOLEAN NOT NULL,
    call_id     TEXT,
    run_id      TEXT,
    received_at BIGINT NOT NULL,
    body        TEXT NOT NULL -- the receipt's JSON, as the page made it
);
CREATE INDEX receipts_by_app ON receipts (app, seq);
CREATE INDEX receipts_by_user ON receipts (user_id, seq);
CREATE INDEX receipts_by_action ON receipts (action, seq);
CREATE INDEX receipts_failed ON receipts (seq) WHERE NOT ok;
CREATE INDEX receipts_by_call ON receipts (call_id) WHERE call_id IS NOT NULL;
CREATE INDEX receipts_by_run ON receipts (run_id, seq) WHERE run_id IS NOT NULL;

-- The run behind each call to a tab, so that its receipt finds the run however late it comes.
CREATE TABLE page_calls (
    call_id TEXT NOT NULL,
    subject TEXT NOT NULL,
    run_id  TEXT NOT NULL,
    PRIMARY KEY (call_id, subject)
) WITHOUT ROWID;

-- Receipts that a tab's full outbox gave up.
CREATE TABLE receipt_losses (
    seq         INTEGER PRIMARY KEY AUTOINCREMENT,
    id          TEXT NOT NULL UNIQUE,
    app         TEXT NOT NULL,
    tenant      TEXT NOT NULL,
    user_id     TEXT NOT NULL,
    count       BIGINT NOT NULL,
    received_at BIGINT NOT NULL
);
