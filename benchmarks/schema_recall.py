"""Does the SQL prompt hold the tables and columns that a question needs, within 4,000 characters?

    python benchmarks/schema_recall.py SCHEMA.sql QUESTIONS.tsv

The schema is in SQLite's dialect. The questions are a table with the columns question, tables and columns, whose names
are joined by `|`.
"""

import csv
import re
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from engine import Engine

BUDGET = 4000


def main(schema, questions):
    rows, hits = list(csv.DictReader(questions.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)), 0
    with tempfile.TemporaryDirectory() as folder, Engine(Path(folder)) as engine:
        with closing(sqlite3.connect(f"{folder}/all.db")) as database:
            database.executescript(f"begin; {schema} commit;")
        for row in rows:
            data = {"source": f"{folder}/all.db", "maxChars": BUDGET, "inputText": row["question"]}
            shown = engine.call("SQL:SCHEMA", data=data)["text"].lower()
            needed = filter(None, f"{row['tables']}|{row['columns']}".split("|"))
            hits += all(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", shown) for name in needed)
    print(f"{hits} of {len(rows)} questions: {hits / len(rows):.3f}")


if __name__ == "__main__":
    main(*(Path(name).read_text("utf-8") for name in sys.argv[1:3]))
