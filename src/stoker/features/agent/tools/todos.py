"""TodoWrite."""

from stoker.features.agent.tools.tool import Action, Arguments, Bench, tool
from stoker.protocol.events import Todo, Todos


class TodoArguments(Arguments):
    todos: list[Todo]


@tool("TodoWrite", "think")
async def todo_write(bench: Bench, given: TodoArguments) -> Action:
    async def perform() -> str:
        bench.run.todos = given.todos
        bench.call.emit(Todos(todos=given.todos))
        return f"{sum(todo.status == 'completed' for todo in given.todos)} of {len(given.todos)} are completed."

    return Action("", perform)
