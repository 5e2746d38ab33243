-- +goose Up

CREATE TABLE models (
    name       TEXT PRIMARY KEY,
    spec       TEXT NOT NULL, -- JSON
    secret     TEXT NOT NULL, -- the API key, sealed; empty if there is none
    updated_at BIGINT NOT NULL,
    updated_by TEXT NOT NULL
);

CREATE TABLE tools (
    name       TEXT PRIMARY KEY,
    spec       TEXT NOT NULL, -- JSON
    secret     TEXT NOT NULL, -- a JSON object of headers, sealed; empty if there are none
    updated_at BIGINT NOT NULL,
    updated_by TEXT NOT NULL
);

CREATE TABLE tool_modules (
    tool   TEXT PRIMARY KEY REFERENCES tools (name) ON DELETE CASCADE,
    module BLOB NOT NULL
);

-- What each run that has a token budget has used, with its descendants.
CREATE TABLE token_use (
    run_id TEXT PRIMARY KEY,
    tokens BIGINT NOT NULL
);
