"""TEST:MAKE_CASE and TEST:MAKE_CODE."""

from contextlib import AsyncExitStack

from msgspec.structs import asdict

from stoker.base.errors import Forbidden, TooLarge, UpstreamFailed
from stoker.call import Call
from stoker.context.target import Target, code_of
from stoker.edits.writing import Change, Proposal
from stoker.features.tests.briefing import Briefing
from stoker.features.tests.cases import list_cases, tidied
from stoker.features.tests.drafting import Drafter, Tests
from stoker.features.tests.ecosystems import ecosystem_of
from stoker.features.tests.ecosystems.ecosystem import Ecosystem
from stoker.features.tests.running import Runner
from stoker.llm.asking import Refused
from stoker.llm.templates import texts_for
from stoker.protocol.command import command
from stoker.protocol.events import Shape
from stoker.protocol.shapes import ModelParams
from stoker.workspace.sandbox.sandbox import Sandbox

MOST_CASES = 500


class CaseParams(ModelParams):
    symbol: str | None = None


class Cases(Shape):
    cases: list[str]


@command("TEST:MAKE_CASE")
async def make_cases(call: Call, params: CaseParams) -> Cases:
    """List the cases of a function, a selection or a file, from its branches. The user may edit them."""
    target = code_of(call.document(), call.request, params.symbol)
    ecosystem_of(call, target.file, None)
    return Cases(cases=await list_cases(await _briefing(call, params, target, [])))


class CodeParams(CaseParams):
    cases: list[str] | str = ""
    """A list, or a text with one on each line. With none, they are listed first."""
    framework: str | None = None
    run: bool = False
    """The user's consent to build and run the model's code, in the sandbox."""
    interactive: bool = False
    """Where there is no sandbox, the client answers each `approval` with AGENT:APPROVE. If not, `run` is refused."""


class TestOffer(Tests):
    edit_id: str | None
    """For DIALOG:ACCEPT. Null if no test was added."""
    diff: str


@command("TEST:MAKE_CODE")
async def make_code(call: Call, params: CodeParams) -> TestOffer:
    """Write tests from cases, and offer them as an edit of the test file. Its own tests are never changed."""
    target = code_of(call.document(), call.request, params.symbol)
    await call.index.catch_up(None)
    cases = tidied(params.cases.splitlines() if isinstance(params.cases, str) else params.cases)
    if len(cases) > MOST_CASES:
        raise TooLarge(f"There are {len(cases):,} cases, and the limit is {MOST_CASES}. Send them in parts.")
    ecosystem = ecosystem_of(call, target.file, params.framework)
    tests, change = await write_tests(ecosystem, params, target, cases, run=params.run, can_ask=params.interactive)
    if not params.run:
        tests.warnings.append("The tests were not run. With --run they are, and only those that pass are kept.")
    label = f"tests: {params.symbol or target.file.document.path}"
    edit_id = await call.writer.propose(Proposal(label=label, changes=[change])) if tests.added else None
    return TestOffer(**asdict(tests), edit_id=edit_id, diff=change.diff)


async def write_tests(
    ecosystem: Ecosystem, params: ModelParams, target: Target, cases: list[str], *, run: bool, can_ask: bool = False
) -> tuple[Tests, Change]:
    call, before = ecosystem.call, existing_text(ecosystem)
    async with AsyncExitStack() as held:
        runner = Runner(ecosystem, await open_sandbox(call, held, can_ask or params.dry_run)) if run else None
        briefing = await _briefing(call, params, target, cases)
        drafter = Drafter(briefing, ecosystem, before or "", await ecosystem.skeleton(), runner)
        try:
            tests = await drafter.write(cases or await list_cases(briefing))
        except Refused as refusal:
            remedy = "Nothing was changed. Name one function, or use a larger model."
            raise UpstreamFailed(f"The model's tests were refused twice, because {refusal}. {remedy}") from None
    return tests, Change(path=ecosystem.path, before=before, after=tests.code)


async def open_sandbox(call: Call, held: AsyncExitStack, can_ask: bool) -> Sandbox:
    sandbox = await Sandbox.open(call.configuration, call.workspace.ignore, held)
    if sandbox.warning and not can_ask:
        remedy = "Or run `stoker test FILE --run` in a terminal, which shows each test and asks."
        raise Forbidden(f"The model's tests cannot be run. There is no sandbox, since {sandbox.problem} {remedy}")
    return sandbox


def existing_text(ecosystem: Ecosystem) -> str | None:
    call, path = ecosystem.call, ecosystem.call.workspace.permitted(ecosystem.path)
    return call.read(path).text if path in call.open_documents or (ecosystem.root / path).exists() else None


async def _briefing(call: Call, params: ModelParams, target: Target, cases: list[str]) -> Briefing:
    texts = texts_for(call.configuration, " ".join(cases))
    return Briefing(call.project, await call.llm(params), texts, target)
