"""What the model is to say, and the record of what came of it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

Json = Any


@dataclass
class Call:
    """A tool call. Text as `args` makes a freeform call, as for apply_patch."""

    name: str
    args: Mapping[str, Json] | str
    namespace: str | None = None


@dataclass
class Say:
    """Text that ends the model's turn. Later steps run only if something keeps the agent working."""

    text: str = "done"


Reply = Call | Say | list[Call]  # A list is one message with parallel calls.
Step = Reply | Callable[[str], Reply | None]  # A callback gets the last result's text, and may give the next reply.


@dataclass
class Exchange:
    """One reply of the model, and the messages with which the host came back: None if it never did."""

    script: str
    reply: Reply
    answer: list[Json] | None = None

    @property
    def text(self) -> str:
        return "\n".join(_texts(self.answer))


@dataclass
class Transcript:
    exchanges: list[Exchange] = field(default_factory=list)
    status: int | None = None  # None after a timeout.
    stdout: str = ""
    stderr: str = ""

    def after(self, reply: Reply) -> str:
        """What the model was told after this very step."""
        return "\n".join(each.text for each in self.exchanges if each.reply is reply)

    def __str__(self) -> str:
        lines = [f"{each.script}: {each.reply!r:.300}\n    -> {each.text!r:.600}" for each in self.exchanges]
        ending = "timed out" if self.status is None else f"exit status {self.status}"
        return "\n".join([*lines, ending, self.stderr[-1500:].strip()]).strip()


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, dict):
        for key in ("content", "text", "output", "error", "parts", "functionResponse", "response"):
            yield from _texts(value.get(key))
