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
