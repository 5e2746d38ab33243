-- +goose Up

-- A flow's draft, and the pointer to its active version.
CREATE TABLE flows (
    id             TEXT PRIMARY KEY,
    system_managed BOOLEAN NOT NULL,
    kind           TEXT NOT NULL,
    description    TEXT NOT NULL,
    hash           TEXT NOT NULL,
    etag           TEXT NOT NULL,
    active_version TEXT NOT NULL, -- empty until one is activated
    latest_version TEXT NOT NULL, -- the highest published
    created_at     BIGINT NOT NULL,
    created_by     TEXT NOT NULL,
    updated_at     BIGINT NOT NULL,
    updated_by     TEXT NOT NULL,
    definition     TEXT NOT NULL -- JSON
);

-- Rows are never changed.
CREATE TABLE flow_versions (
    flow_id     TEXT NOT NULL REFERENCES flows (id) ON DELETE CASCADE,
    version     TEXT NOT NULL,
    app         TEXT NOT NULL, -- of a page flow
    description TEXT NOT NULL,
    hash        TEXT NOT NULL,
    created_at  BIGINT NOT NULL,
    created_by  TEXT NOT NULL,
    definition  TEXT NOT NULL, -- JSON
    PRIMARY KEY (flow_id, version)
);
CREATE INDEX flow_versions_by_app ON flow_versions (app, flow_id) WHERE app <> '';

CREATE TABLE agents (
    name       TEXT PRIMARY KEY,
    generation BIGINT NOT NULL -- the newest
);

-- Rows are never changed.
CREATE TABLE agent_generations (
    name       TEXT NOT NULL REFERENCES agents (name) ON DELETE CASCADE,
    generation BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    created_by TEXT NOT NULL,
    spec       TEXT NOT NULL, -- JSON
    PRIMARY KEY (name, generation)
);

CREATE TABLE entries (
    name        TEXT PRIMARY KEY,
    updated_at  BIGINT NOT NULL,
    updated_by  TEXT NOT NULL,
    draft       TEXT NOT NULL, -- JSON
    publication TEXT -- JSON: the published form, and the flow that it runs
);

-- Who refers to what. A revision is a version or a generation. An empty one is,
-- for the owner, its draft, and for the target whichever is active or newest.
CREATE TABLE catalog_uses (
    owner_kind      TEXT NOT NULL,
    owner_id        TEXT NOT NULL,
    owner_revision  TEXT NOT NULL,
    target_kind     TEXT NOT NULL,
    target_id       TEXT NOT NULL,
    target_revision TEXT NOT NULL,
    PRIMARY KEY (owner_kind, owner_id, owner_revision, target_kind, target_id, target_revision)
);
CREATE INDEX catalog_uses_by_target ON catalog_uses (target_kind, target_id, target_revision);
