"""The store's format. Append a migration to change it; never edit one that was released."""


def _append_only(*tables: str) -> list[str]:
    return [
        f"CREATE TRIGGER {table}_no_{action} BEFORE {action} ON {table} "
        f"BEGIN SELECT RAISE(ABORT, '{table} are only appended'); END"
        for table in tables
        for action in ("update", "delete")
    ]


MIGRATIONS: list[list[str]] = [
    [
        "CREATE TABLE recordings (id TEXT PRIMARY KEY, source TEXT NOT NULL, body TEXT NOT NULL)",
        """CREATE TABLE files (
            path TEXT PRIMARY KEY, stamp TEXT NOT NULL, recording TEXT NOT NULL)""",
        "CREATE INDEX files_by_recording ON files (recording)",
        "CREATE TABLE utterances (id TEXT PRIMARY KEY, body TEXT NOT NULL, question TEXT UNIQUE)",
        """CREATE TABLE windows (
            recording TEXT, start REAL, end REAL, captions TEXT NOT NULL,
            PRIMARY KEY (recording, start, end))""",
        """CREATE TABLE narration (
            video TEXT PRIMARY KEY, source TEXT NOT NULL, lines TEXT NOT NULL)""",
        "CREATE INDEX narration_by_source ON narration (source)",
        """CREATE TABLE malformed (
            key TEXT PRIMARY KEY, file TEXT NOT NULL, corrections TEXT NOT NULL,
            body TEXT NOT NULL)""",
        """CREATE TABLE items (
            id TEXT PRIMARY KEY, revision INTEGER NOT NULL, scenario TEXT, source TEXT NOT NULL,
            is_source_question INTEGER NOT NULL, body TEXT NOT NULL, kind TEXT NOT NULL,
            counted_as TEXT NOT NULL, answer TEXT NOT NULL)""",
        """CREATE INDEX items_in_brief ON items (
            id, revision, is_source_question, source, kind, counted_as, answer)""",
        """CREATE TABLE revisions (
            item TEXT, revision INTEGER, body TEXT NOT NULL, PRIMARY KEY (item, revision))""",
        """CREATE TABLE drops (
            key TEXT PRIMARY KEY, step TEXT NOT NULL, subject TEXT NOT NULL, reason TEXT NOT NULL,
            detail TEXT NOT NULL, draft TEXT NOT NULL)""",
        """CREATE TABLE replies (
            key TEXT NOT NULL, model TEXT NOT NULL, input_tokens INTEGER NOT NULL,
            output_tokens INTEGER NOT NULL, cost REAL, body TEXT NOT NULL)""",
        "CREATE INDEX replies_by_key ON replies (key)",
        "CREATE TABLE annotators (name TEXT PRIMARY KEY, body TEXT NOT NULL)",
        """CREATE TABLE assignments (
            key TEXT PRIMARY KEY, item TEXT NOT NULL, revision INTEGER NOT NULL,
            annotator TEXT NOT NULL, body TEXT NOT NULL, purpose TEXT NOT NULL,
            round INTEGER NOT NULL, closed TEXT)""",
        """CREATE TABLE votes (
            item TEXT NOT NULL, revision INTEGER NOT NULL, annotator TEXT NOT NULL,
            body TEXT NOT NULL)""",
        """CREATE INDEX assignments_by_item ON assignments (
            item, revision, annotator, purpose, closed, round)""",
        "CREATE INDEX votes_by_item ON votes (item)",
        "CREATE INDEX votes_by_annotator ON votes (annotator)",
        "CREATE TABLE rulings (item TEXT NOT NULL, body TEXT NOT NULL)",
        "CREATE INDEX rulings_by_item ON rulings (item)",
        # In brief, the vote or ruling that stands for each duty. `stance` is a vote's answer,
        # if it says that the item fits.
        """CREATE TABLE fulfilled (
            item TEXT, revision INTEGER, annotator TEXT, purpose TEXT, annotation TEXT NOT NULL,
            stance TEXT, seconds REAL, PRIMARY KEY (item, revision, annotator, purpose))
            WITHOUT ROWID""",
        """CREATE VIEW open_assignments AS SELECT rowid AS number, * FROM assignments AS a
            WHERE closed IS NULL AND NOT EXISTS (
                SELECT 1 FROM fulfilled AS f WHERE (f.item, f.revision, f.annotator, f.purpose)
                = (a.item, a.revision, a.annotator, a.purpose))""",
        """CREATE TABLE events (
            key TEXT UNIQUE, at TEXT NOT NULL, kind TEXT NOT NULL, item TEXT,
            body TEXT NOT NULL)""",
        "CREATE INDEX events_by_item ON events (item)",
        "CREATE TABLE notes (topic TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (topic, key))",
        "INSERT INTO notes VALUES ('workspace', 'identity', lower(hex(randomblob(16))))",
        *_append_only("revisions", "drops", "replies", "votes", "rulings", "events"),
    ],
    [
        """CREATE TABLE texts (
            id INTEGER PRIMARY KEY, hash TEXT NOT NULL UNIQUE, text TEXT NOT NULL)""",
        """CREATE TABLE calls (
            number INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, step TEXT NOT NULL,
            subject TEXT NOT NULL, model TEXT NOT NULL, messages TEXT NOT NULL,
            video TEXT, recording TEXT, start REAL, end REAL)""",
        "CREATE INDEX calls_by_footage ON calls (recording, step) WHERE recording IS NOT NULL",
        "CREATE TABLE made_by (made TEXT, call INTEGER, PRIMARY KEY (made, call)) WITHOUT ROWID",
        "CREATE INDEX made_by_call ON made_by (call)",
        "CREATE TABLE drop_runs (drop_id TEXT PRIMARY KEY, run INTEGER NOT NULL) WITHOUT ROWID",
        "CREATE INDEX drops_by_reason ON drops (reason)",
        # See intent_lots.py. A store that holds no reply has none to lose.
        """INSERT OR IGNORE INTO notes SELECT 'workspace', 'may-draw-intents', 'yes'
            WHERE NOT EXISTS (SELECT 1 FROM replies)""",
    ],
]
