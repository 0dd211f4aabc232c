"""Reporting what the policy allows and supplies."""

from typing import Literal

from stoker.base.hosts import without_credentials
from stoker.base.policy.document import FEATURES
from stoker.base.policy.rules import Kind, PolicyResource
from stoker.call import Call
from stoker.llm.templates import texts_for
from stoker.protocol.command import Nothing, command
from stoker.protocol.events import Shape


class LimitReport(Shape):
    allowed: tuple[str, ...]
    origin: str


class PermissionReport(Shape):
    policies: list[str]
    """The files and addresses that apply."""
    groups: tuple[str, ...]
    features: dict[str, bool]
    models: list[LimitReport]
    """A model must match a pattern in each. Empty: no limit."""
    hosts: list[LimitReport]


@command("USER:PERMISSION")
async def permission(call: Call, params: Nothing) -> PermissionReport:
    """What this user may use. With no policy, everything."""
    policy, account = (await call.with_current_policy()).configuration.policy, call.configuration.account

    def limits(kind: Kind) -> list[LimitReport]:
        return [LimitReport(allowed=limit.patterns, origin=limit.origin) for limit in policy.limits_on(kind)]

    return PermissionReport(
        policies=policy.origins,
        groups=account.groups if account else (),
        features={feature: policy.allows_feature(feature) for feature in FEATURES},
        models=limits("models"),
        hosts=limits("hosts"),
    )


class Resource(Shape):
    name: str
    text: str
    """A prompt's Markdown, or a knowledge base's source."""
    origin: str


class Resources(Shape):
    modules: list[Resource]
    presets: list[Resource]
    knowledge: list[Resource]


@command("USER:RESOURCES")
async def resources(call: Call, params: Nothing) -> Resources:
    """The prompt modules, presets and knowledge bases that the policy supplies."""
    policy = (await call.with_current_policy()).configuration.policy
    bases = {
        name: PolicyResource(without_credentials(source), origin) for name, (source, origin) in policy.knowledge.items()
    }
    return Resources(modules=_listed(policy.modules), presets=_listed(policy.presets), knowledge=_listed(bases))


class RecommendParams(Shape):
    language: Literal["en", "zh"] | None = None


class RecommendedQuestions(Shape):
    questions: list[str]


@command("USER:RECOMMEND")
async def recommend(call: Call, params: RecommendParams) -> RecommendedQuestions:
    """Questions to offer in an empty chat: the policy's, else a few of Stoker's own."""
    if questions := call.configuration.policy.questions:
        return RecommendedQuestions(questions=questions)
    texts = texts_for(call.configuration, language=params.language)
    return RecommendedQuestions(questions=texts.render("recommended", {}).strip().splitlines())


def _listed(supplied: dict[str, PolicyResource]) -> list[Resource]:
    return [Resource(name=name, text=text, origin=origin) for name, (text, origin) in supplied.items()]
