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

_KEYS = {"s": "same", "d": "different", "u": "unsure", "z": "undo", "r": "restore", "q": "quit"}
_REPLIES = {word: word for word in _KEYS.values()} | _KEYS
_REPLIES |= {"y": "same", "yes": "same", "n": "different", "no": "different", "?": "unsure"}
_MOST_SIZES = 8


def ask_in_terminal(conversation: "Conversation") -> None:
    replies = _pressed() if sys.stdin.isatty() else _piped()
    # After the last question there is still the chance to undo it.
    while conversation.pair or conversation.can_undo or conversation.problem:
        _show(conversation)
        reply = next(replies, "quit")
        if reply == "quit" or not (reply == "undo" or conversation.pair or conversation.problem):
            return
        act = {"undo": conversation.undo, "restore": conversation.restore}.get(reply)
        try:
            say((act() if act else conversation.answer(reply)).text)
        except InputError as error:
            if not sys.stdin.isatty():  # the replies after it would meet the wrong questions
                raise
            say(f"Not saved. {error}", style="bold")
    say(conversation.advice)


def _show(conversation: "Conversation") -> None:
    keys = "zq"
    if conversation.problem:
        say(f"{conversation.problem} Then press s to go on.", style="bold")
        return
    if pair := conversation.pair:
        rows, keys = contrast(conversation.prepared, pair), "sduzq"
        heading(f"Question {conversation.n_answers + 1}: do these two belong in the same group?")
        lines = [[line.column, line.a, line.b, line.mark] for line in rows.lines]
        styles = ["underline", *("bold" if line.mark else "" for line in rows.lines)]
        grid([["", *rows.names, ""], *lines], styles=styles)
        if rows.others:
            say(f"and {counted(len(rows.others), 'column')} that --web also shows", 2)
    click.echo()
    groups = conversation.groups
    sizes = "about " * groups.is_sample + listed(
        (f"{size:,}" for size in groups.sizes), _MOST_SIZES
    )
    say(f"Now {conversation.status}" + (f" (sizes {sizes})." if len(groups.sizes) > 1 else "."))
    if lost := conversation.lost:
        keys = "r" + keys
        say(f"Another program dropped {counted(len(lost), 'answer')} of this run from the file.")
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
