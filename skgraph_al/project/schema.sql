-- Format version 1. Nodes and classes are numbered from 0 and never removed; times are Unix seconds.

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);  -- values are JSON

CREATE TABLE nodes (
    node INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    fields TEXT NOT NULL  -- JSON: the text of each column that is shown
);

-- The adjacency and the nodes' numbers, each an .npz file of plain arrays cut into parts. A project
-- with text may also hold its features, which are otherwise made from the nodes when it is opened.
CREATE TABLE matrices (name TEXT, part INTEGER, data BLOB NOT NULL, PRIMARY KEY (name, part));

CREATE TABLE classes (class INTEGER PRIMARY KEY, name TEXT NOT NULL, description TEXT NOT NULL);

-- Sheets that were sent out before a class was renamed still use these.
CREATE TABLE former_names (class INTEGER NOT NULL REFERENCES classes, name TEXT NOT NULL);

CREATE TABLE experts (name TEXT PRIMARY KEY, classes TEXT);  -- a JSON list, or NULL for all

CREATE TABLE questions (
    question TEXT PRIMARY KEY,
    node INTEGER NOT NULL REFERENCES nodes,
    class INTEGER NOT NULL REFERENCES classes,
    expert TEXT NOT NULL,
    live INTEGER NOT NULL,  -- asked on the page or in the terminal, not in a batch
    asked_at REAL NOT NULL,
    reserved_until REAL NOT NULL  -- 0 once answered or released
);
CREATE INDEX reservations ON questions (reserved_until);

CREATE TABLE answers (
    entry INTEGER PRIMARY KEY,
    node INTEGER NOT NULL REFERENCES nodes,
    class INTEGER NOT NULL REFERENCES classes,
    -- "given" is a label from the node table; "undo" withdraws the entry in `undoes`.
    kind TEXT NOT NULL CHECK (kind IN ('yes', 'no', 'unknown', 'exact', 'given', 'undo')),
    expert TEXT NOT NULL,
    at REAL NOT NULL,
    question TEXT REFERENCES questions,
    undoes INTEGER UNIQUE REFERENCES answers
);
CREATE INDEX answers_by_node ON answers (node);
CREATE TRIGGER answers_stay BEFORE UPDATE ON answers
    BEGIN SELECT RAISE(ABORT, 'the log of answers is append-only'); END;
CREATE TRIGGER answers_remain BEFORE DELETE ON answers
    BEGIN SELECT RAISE(ABORT, 'the log of answers is append-only'); END;

CREATE TABLE audits (
    audit INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    n_answers INTEGER NOT NULL,  -- behind the frozen model
    n_predicted INTEGER NOT NULL,  -- the nodes that the sample was drawn from
    sample TEXT NOT NULL  -- JSON: [node, predicted class] pairs
);
