"""What a policy decides for one user. Every refusal is made here."""

from collections.abc import Callable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from stoker.base.errors import Forbidden, StokerError, Unauthorized
from stoker.base.hosts import host_matches

Kind = Literal["features", "models", "hosts"]


class Limit(NamedTuple):
    kind: Kind
    patterns: tuple[str, ...]
    origin: str
    contact: str
    is_fetched: bool = False
    until_sign_in: bool = False
    """Signing in may lift it."""

    def refusal(self, what: str) -> StokerError:
        if self.until_sign_in:
            return Unauthorized(
                f"The policy {self.origin} does not allow {what} before you sign in. Run `stoker login`."
            )
        if self.kind == "features" or not self.patterns:
            return Forbidden(f"The policy {self.origin} does not allow {what}. Ask {self.contact}.")
        allowed = ", ".join(self.patterns[:5]) + (", …" if len(self.patterns) > 5 else "")
        return Forbidden(f"The policy {self.origin} does not allow {what}. Use {allowed}, or ask {self.contact}.")


class PolicyResource(NamedTuple):
    text: str
    origin: str


@dataclass(frozen=True)
class Policy:
    """Something is allowed if every limit of its kind allows it, so a further policy can only narrow."""

    origins: list[str] = field(default_factory=list)
    limits: list[Limit] = field(default_factory=list)
    due: list[str] = field(default_factory=list)
    """The addresses whose copies are missing or old."""
    questions: list[str] = field(default_factory=list)
    modules: dict[str, PolicyResource] = field(default_factory=dict)
    presets: dict[str, PolicyResource] = field(default_factory=dict)
    knowledge: dict[str, PolicyResource] = field(default_factory=dict)

    def check_feature(self, name: str) -> None:
        _refuse(self._violated("features", _matcher_for(name)), f"the feature {name}")

    def check_model(self, name: str) -> None:
        _refuse(self._violated("models", _matcher_for(name)), f"the model {name}")

    def check_host(self, host: str, port: int | None) -> None:
        _refuse(self._violated("hosts", lambda pattern: host_matches(pattern, host, port)), f"the host {host}")

    def allows_feature(self, name: str) -> bool:
        return not self._violated("features", _matcher_for(name))

    def allows_model(self, name: str) -> bool:
        return not self._violated("models", _matcher_for(name))

    def limits_on(self, kind: Kind) -> tuple[Limit, ...]:
        return tuple(limit for limit in self.limits if limit.kind == kind)

    def _violated(self, kind: Kind, matches: Callable[[str], bool]) -> list[Limit]:
        return [limit for limit in self.limits_on(kind) if not any(map(matches, limit.patterns))]


def _matcher_for(name: str) -> Callable[[str], bool]:
    """Ollama's `:latest` may be left off on either side."""
    plain = name.lower().removesuffix(":latest")
    return lambda pattern: fnmatchcase(plain, pattern) or fnmatchcase(f"{plain}:latest", pattern)


def _refuse(limits: list[Limit], what: str) -> None:
    if limits:  # advice to sign in comes last, since it is in vain while another limit stands
        raise min(limits, key=lambda limit: limit.until_sign_in).refusal(what)
