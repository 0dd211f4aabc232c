import runpy
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_references_match_the_code():
    for file, text in runpy.run_path(str(ROOT / "scripts/references.py"))["pages"]():
        assert file.read_text("utf-8") == text, "run scripts/references.py"
