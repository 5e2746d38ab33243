-- +goose Up

-- What happened in each stretch of time, so that charts never read the runs themselves.
CREATE TABLE tallies (
    width BIGINT NOT NULL, -- seconds
    start BIGINT NOT NULL, -- Unix seconds
    body  TEXT NOT NULL, -- JSON
    PRIMARY KEY (width, start)
);

-- The actions that each app's pages have declared, and when.
CREATE TABLE app_actions (
    app  TEXT PRIMARY KEY,
    body TEXT NOT NULL -- JSON, by action
);
