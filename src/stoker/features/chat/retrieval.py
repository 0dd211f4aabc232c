"""Searching the project and knowledge bases for a question."""

import re

from stoker.call import Call, ModelParams
from stoker.context.quoting import cutter, fence_label
from stoker.features.chat.evidence import FOUND, Evidence, Source
from stoker.features.chat.follow_ups import rewrite_in_time
from stoker.features.chat.mentions import Mentions
from stoker.features.knowledge.bases import inside
from stoker.features.search.search import Hit, SearchParams, find
from stoker.models.model import Model
from stoker.prompts import Part, Texts, quote
from stoker.storage.history import Record

_HITS = 6
_LONGEST_QUERY = 2000
_FUSION_DAMPING = 5


async def retrieve(
    call: Call,
    params: ModelParams,
    model: Model,
    texts: Texts,
    question: str,
    past: list[Record],
    mentions: Mentions,
    in_project: bool,
) -> list[Evidence]:
    """The best first. A follow-up is searched for in its rewritten forms too."""
    places: dict[str | None, Call] = {base.name: await inside(call, base) for base in mentions.bases}
    if in_project and await _has_files(call):
        places[None] = call
    if not places:
        return []
    queries = [mentions.rest, *(await rewrite_in_time(call, params, model, texts, question, past) if past else [])]
    scores: dict[Source, float] = {}
    hits: dict[Source, Hit] = {}
    for query in filter(str.strip, queries):
        for name, place in places.items():
            for rank, hit in enumerate((await find(place, SearchParams(query=query[:_LONGEST_QUERY]))).hits):
                source = Source(path=hit.path, start_line=hit.start_line, end_line=hit.end_line, knowledge=name)
                hits[source] = hit
                scores[source] = scores.get(source, 0) + 1 / (_FUSION_DAMPING + rank)
    if None in places and not (hits or past) and re.search("[\u4e00-\u9fff]{3}", mentions.rest):
        call.notify("No code has the question's words, so the model sees none. Add an English word, or an @ mention.")
    best = sorted(scores, key=lambda source: -scores[source])[:_HITS]
    return [_evidence(source, hits[source], rank) for rank, source in enumerate(best)]


async def _has_files(call: Call) -> bool:
    await call.index.catch_up(5, thorough=True)
    return bool(call.index.files)


def _evidence(source: Source, hit: Hit, rank: int) -> Evidence:
    path = f"{source.knowledge}/{hit.path}" if source.knowledge else hit.path
    text = quote(hit.text, path, fence_label(path), (hit.start_line, hit.end_line))
    name = f"{path}:{hit.start_line}-{hit.end_line}"
    cut = None if rank else cutter(text)
    return Evidence(Part(name, text, FOUND - 8 * rank, cut=cut, reason="found by search", spare=True), source)
