from concurrent.futures import ThreadPoolExecutor

from kit.daemon import exchange
from kit.model_server import Gate
from kit.outside import eventually


def test_fifty_clients_streaming_at_once_each_get_their_own_frames_in_order(stoker, project, env, model, daemon):
    stoker("index")
    all_have_begun = Gate()
    for reply in range(50):
        model.says(f"{reply}:0 ", all_have_begun, *(f"{reply}:{piece} " for piece in range(1, 40)))

    def ask(number):
        with daemon.dial() as lines:
            exchange(lines, "ACTION:INIT", {"projectPath": str(project.root), "env": env})
            frames = exchange(lines, "TALK:ASK", {"inputText": f"question {number}"}, sessionId=str(number))
            saved = exchange(lines, "TALK:HISTORY", sessionId=str(number))[-1]["data"]["records"]
            return "".join(frame["data"].get("text", "") for frame in frames), saved[0]["assistant"]["content"]

    with ThreadPoolExecutor(50) as pool:
        answers = pool.map(ask, range(50))
        eventually(lambda: len(model.requests) == 50)
        all_have_begun.set()
        answers = list(answers)
    for reply, request in enumerate(model.requests):
        expected = "".join(f"{reply}:{piece} " for piece in range(40))
        assert answers[int(request.prompt.rpartition(" ")[2])] == (expected, expected)
