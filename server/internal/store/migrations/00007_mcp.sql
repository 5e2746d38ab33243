-- +goose Up

-- The flows that the agents of an app's users may start.
CREATE TABLE agent_flows (
    app     TEXT NOT NULL REFERENCES apps (name) ON DELETE CASCADE,
    flow_id TEXT NOT NULL REFERENCES flows (id) ON DELETE CASCADE,
    PRIMARY KEY (app, flow_id)
);

-- The calls that a repeat would join: those whose outcome has not been reported,
-- and those that came with a key.
CREATE TABLE mcp_calls (
    fingerprint TEXT PRIMARY KEY, -- a keyed hash of the caller, tool, arguments and key
    id          TEXT NOT NULL UNIQUE, -- of the page call or the run
    caller      TEXT NOT NULL,
    tab         TEXT NOT NULL, -- empty for a run
    keyed       BOOLEAN NOT NULL,
    expires_at  BIGINT NOT NULL
);
CREATE INDEX mcp_calls_by_expiry ON mcp_calls (expires_at);
