-- +goose Up

CREATE TABLE assistant_settings (
    app      TEXT PRIMARY KEY REFERENCES apps (name) ON DELETE CASCADE,
    settings TEXT NOT NULL -- JSON
);

-- The page chooses a conversation's id, so it is unique only for one user.
CREATE TABLE conversations (
    subject      TEXT NOT NULL,
    id           TEXT NOT NULL,
    title        TEXT NOT NULL,
    last_message TEXT NOT NULL,
    updated_at   BIGINT NOT NULL,
    PRIMARY KEY (subject, id)
);
CREATE INDEX conversations_by_recency ON conversations (subject, last_message);

-- One message is one run. The row outlives its conversation, as it counts towards the user's limits.
CREATE TABLE conversation_messages (
    run_id       TEXT PRIMARY KEY,
    subject      TEXT NOT NULL,
    conversation TEXT NOT NULL, -- empty once that is deleted
    ordinal      BIGINT NOT NULL,
    attempts     BIGINT NOT NULL,
    asked_at     BIGINT NOT NULL, -- of the newest attempt
    transcript   TEXT -- JSON: what the model reads of it when it answers later messages
);
CREATE UNIQUE INDEX conversation_messages_in_order ON conversation_messages (subject, conversation, ordinal) WHERE conversation <> '';
CREATE INDEX conversation_messages_by_time ON conversation_messages (subject, asked_at);
