"""Searching the project and knowledge bases for a question."""

from collections.abc import Mapping
from dataclasses import replace

from stoker.context.evidence import FOUND, Evidence, SourceRange
from stoker.context.knowledge.bases import KnowledgeBases
from stoker.context.quoting import fence_label, truncator
from stoker.context.search.search import CodeSearch, SearchHit, SearchParams
from stoker.prompts import Part, quote
from stoker.storage.knowledge import KnowledgeBase

_HITS = 6
_LONGEST_QUERY = 2000
_FUSION_DAMPING = 5


HitList = list[tuple[SourceRange, SearchHit]]
"""What one query found in one place, the best first."""


async def open_searches(
    search: CodeSearch, knowledge: KnowledgeBases, bases: list[KnowledgeBase], *, in_project: bool
) -> dict[str | None, CodeSearch]:
    """By the name of the knowledge base; the project's is under None, unless it has no files."""
    searches: dict[str | None, CodeSearch] = {
        base.name: replace(search, project=await knowledge.open(base)) for base in bases
    }
    if in_project:
        await search.project.index.catch_up(5, thorough=True)
        if search.project.index.files:
            searches[None] = search
    return searches


async def search_all(searches: Mapping[str | None, CodeSearch], queries: list[str]) -> list[HitList]:
    return [
        [
            (SourceRange(path=hit.path, start_line=hit.start_line, end_line=hit.end_line, knowledge=name), hit)
            for hit in (await search.find(SearchParams(query=query[:_LONGEST_QUERY]))).hits
        ]
        for query in filter(str.strip, queries)
        for name, search in searches.items()
    ]


def best_evidence(rankings: list[HitList], given: list[Evidence]) -> list[Evidence]:
    """The best hits by reciprocal rank, less those that the user has pointed at already."""
    scores, hits = dict[SourceRange, float](), dict[SourceRange, SearchHit]()
    for ranking in rankings:
        for rank, (source, hit) in enumerate(ranking):
            hits[source] = hit
            scores[source] = scores.get(source, 0) + 1 / (_FUSION_DAMPING + rank)
    best = sorted(scores, key=lambda source: -scores[source])[:_HITS]
    found = (_evidence(source, hits[source], rank) for rank, source in enumerate(best))
    return [one for one in found if not any(map(one.is_within, given))]


def _evidence(source: SourceRange, hit: SearchHit, rank: int) -> Evidence:
    path = f"{source.knowledge}/{hit.path}" if source.knowledge else hit.path
    text = quote(hit.text, path, fence_label(path), (hit.start_line, hit.end_line))
    name = f"{path}:{hit.start_line}-{hit.end_line}"
    cut = None if rank else truncator(text)
    return Evidence(Part(name, text, FOUND - 8 * rank, cut=cut, reason="found by search", spare=True), source)
