import os
import pty
import re
import subprocess
from contextlib import suppress

from kit.stoker import PROGRAM


def test_reasoning_ends_its_line_and_a_block_taller_than_the_screen_is_printed_once(project, env, model):
    code = "".join(f"line{number}\n" for number in range(30))
    model.says({"choices": [{"delta": {"reasoning_content": "Hmm."}}]}, f"```\n{code}```")
    ours, theirs = pty.openpty()
    env |= {"TERM": "xterm", "LINES": "12", "COLUMNS": "60"}
    terminal = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen([*PROGRAM, "ask", "hi"], cwd=project.root, env=env, **terminal):
        os.close(theirs)
        screen = b""
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(ours, 4096):
                screen += chunk
    os.close(ours)
    shown = re.sub(r"\x1b\[[\d;?]*\w", "", screen.decode())
    assert shown.startswith("Hmm.\r\n")
    assert shown.count("line29") == 1
