"""A conversation in a terminal, or with replies piped in."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from coterie.cli.terminal import grid, heading, say
from coterie.core.wording import InputError, counted, listed, quoted
from coterie.explain.differences import contrast

if TYPE_CHECKING:
    from coterie.tables.conversation import Conversation

_KEYS = {"s": "same", "d": "different", "u": "unsure", "z": "undo", "q": "quit"}
_REPLIES = {word: word for word in _KEYS.values()} | _KEYS
_REPLIES |= {"y": "same", "yes": "same", "n": "different", "no": "different", "?": "unsure"}
_MOST_SIZES = 8


def ask_in_terminal(conversation: "Conversation") -> None:
    replies = _pressed() if sys.stdin.isatty() else _piped()
    # After the last question there is still the chance to undo it.
    while conversation.pair or conversation.can_undo:
        _show(conversation)
        reply = next(replies, "quit")
        if reply == "undo":
            say(conversation.undo())
        elif reply == "quit" or not conversation.pair:
            return
        else:
            say(conversation.answer(reply))
    say(conversation.advice)


def _show(conversation: "Conversation") -> None:
    keys = "zq"
    if pair := conversation.pair:
        rows, keys = contrast(conversation.prepared, pair), "sduzq"
        heading(f"Question {conversation.n_answers + 1}: do these two belong in the same group?")
        lines = [[line.column, line.a, line.b, line.mark] for line in rows.lines]
        styles = ["underline", *("bold" if line.mark else "" for line in rows.lines)]
        grid([["", *rows.names, ""], *lines], styles=styles)
        if rows.n_hidden:
            say(f"and {counted(rows.n_hidden, 'column')} in which they differ no more", 2)
    click.echo()
    sizes = listed((f"{size:,}" for size in conversation.sizes), _MOST_SIZES)
    say(f"Now {conversation.status}" + (f" (sizes {sizes})." if conversation.sizes[1:] else "."))
    if advice := conversation.advice:
        say(advice)
    say("  ".join(f"[{key}] {_KEYS[key]}" for key in keys), style="bold")


def _pressed() -> Iterator[str]:
    while key := click.getchar():
        if reply := _REPLIES.get(key.strip().lower()):
            yield reply
        elif key.strip():
            say(f"Press one of the keys {', '.join(_KEYS)}.")


def _piped() -> Iterator[str]:
    """An unknown word ends the run, because the replies after it would meet the wrong questions."""
    for number, line in enumerate(sys.stdin.buffer, 1):
        if word := line.decode("utf-8-sig", "replace").strip().lower():
            if word not in _REPLIES:
                raise InputError(
                    f"Line {number} of the standard input is {quoted(word)}, but a reply must be "
                    f"one of {listed(_KEYS.values())}. The answers before it are saved."
                )
            yield _REPLIES[word]
