from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stoker.models.collector import Collector
from stoker.models.reasoning import ReasoningSplitter
from stoker.protocol.events import discard

CODE = 'Use:\n```python\nOPEN = "<think>"\nCLOSE = "</think>"\n```'


@pytest.mark.parametrize("starts_open", [False, True])
@pytest.mark.parametrize(
    ("stream", "reasoning", "answer"),
    [
        ("\n<think>a < b</think>\n\n  x", "a < b", "  x"),
        ("Plan.\n</think>\nDone", "Plan.\n", "Done"),
        (f"<think>Hmm</think>{CODE}", "Hmm", CODE),
        (CODE, "", CODE),
        ('tag = "</think>"', "", 'tag = "</think>"'),
        ("It ends at `</think>`.", "", "It ends at `</think>`."),
        ("<thin", "", "<thin"),
        ("<think>never closed", "never closed", ""),
    ],
)
@given(cuts=st.sets(st.integers(0, 90), max_size=30))
def test_the_split_does_not_depend_on_the_chunks(stream, reasoning, answer, starts_open, cuts):
    collector = Collector(discard, (), ReasoningSplitter(starts_open=starts_open))
    edges = sorted({0, len(stream), *cuts})
    for start, end in pairwise(edges):
        collector.text(stream[start:end])
    collector.finish = "stop"
    collector.flush()
    assert (collector.reply().reasoning, collector.reply().text) == (reasoning, answer)
