"""USER:DOCTOR."""

from collections.abc import AsyncIterator, Callable

from stoker.base.errors import StokerError
from stoker.call import Call
from stoker.features.doctor import machine, models, network
from stoker.features.doctor.check import Check, failed, skipped
from stoker.protocol.command import command
from stoker.protocol.events import Shape, progress

Examination = Callable[[Call], AsyncIterator[Check]]

# In this order, since a failure tends to cause those below it.
_EXAMINATIONS: dict[str, Examination] = {
    "settings": machine.settings,
    "storage": machine.storage,
    "proxy": network.proxy,
    "certificates": network.certificates,
    "sign-in": network.sign_in,
    "policy": network.policy,
    "collector": network.collector,
    "chat": models.chat,
    "completion": models.completion,
    "embedding": models.embedding,
    "grammars": machine.grammars,
    "index": machine.index,
    "databases": machine.drivers,
    "sandbox": machine.sandbox,
}
_CALL_A_MODEL = ("chat", "completion", "embedding")


class DoctorParams(Shape):
    quick: bool = False
    """Call no model."""


class Diagnosis(Shape):
    checks: list[Check]


@command("USER:DOCTOR")
async def doctor(call: Call, params: DoctorParams) -> Diagnosis:
    """Check the installation and its surroundings, with a remedy for each fault. It downloads no model."""
    checks: list[Check] = []
    for done, (name, examine) in enumerate(_EXAMINATIONS.items()):
        call.emit(progress("Checking", done, len(_EXAMINATIONS)))
        if checks and checks[0].state == "failed" and name != "grammars":
            checks.append(skipped(name, "The settings cannot be read."))
        elif params.quick and name in _CALL_A_MODEL:
            checks.append(skipped(name, "A quick check calls no model."))
        else:
            try:
                async for check in examine(call):
                    checks.append(check)
            except StokerError as error:
                checks.append(failed(name, error))
    return Diagnosis(checks=checks)
