"""The command and the Python that do what the page did."""

import csv
import io
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import fields
from typing import Any

from mbsplit.knowledge import Knowledge
from mbsplit.ui.store import Run

KNOWLEDGE_FILE = "knowledge.json"
_ONE_LINE = 88


def learning(run: Run) -> dict[str, str]:
    """Both are to be run in the folder that holds the data."""
    settings, data = run.settings, run.upload.file.name
    options, known = settings.keywords(), settings.known()
    verb = ["submit", data, "--address", settings.address] if settings.on_cluster else ["learn", data]
    call = _call("client.submit" if settings.on_cluster else "mbsplit.learn", data, options, known)
    lines = [
        *_preamble(known),
        *[f"client = mbsplit.Client({settings.address!r})"] * settings.on_cluster,
        f"result = {call}{'.result()' * settings.on_cluster}",
        f"result.save({_model_name(run)!r})",
    ]
    return {"command": _command(verb, options | {"out": _model_name(run)}, known), "python": "\n".join(lines)}


def effect(run: Run, question: dict[str, Any]) -> dict[str, str]:
    settings, data = run.settings, run.upload.file.name
    asked = {name: value for name, value in question.items() if value not in (None, {}, (None, None))}
    options, known = {"model": _model_name(run)} | settings.keywords(reading_only=True), settings.known()
    options |= {name: value for name, value in settings.keywords().items() if name == "seed"}
    flags = asked | dict(zip(("from", "to"), question["values"], strict=True)) | options | {"values": None}
    options = asked | options
    lines = [*_preamble(known), f"effect = {_call('mbsplit.effect', data, options, known)}", "print(effect)"]
    return {"command": _command(["effect", data], flags, known), "python": "\n".join(lines)}


def _model_name(run: Run) -> str:
    return f"{run.upload.file.stem}.mbsplit"


def _command(start: list[str], options: dict[str, Any], known: Knowledge | None) -> str:
    given = options | ({"knowledge": KNOWLEDGE_FILE} if known else {})
    parts = [["mbsplit", *start], *(flag for name, value in given.items() for flag in _flags(name, value))]
    words = list(map(shlex.join, parts))
    return (" " if len(" ".join(words)) <= _ONE_LINE else " \\\n  ").join(words)


def _flags(name: str, value: Any) -> Iterator[list[str]]:
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        yield [f"--{flag}" if value else f"--no-{flag}"]
    elif isinstance(value, dict):
        for column, each in value.items():
            yield [f"--{flag}", f"{column}={each if isinstance(each, str) else _listed(each)}"]
    elif value is not None:
        yield from ([f"--{flag}", str(each)] for each in (value if isinstance(value, list) else [value]))


def _listed(items: Iterable[object]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="").writerow(items)
    return text.getvalue()


def _preamble(known: Knowledge | None) -> list[str]:
    if known is None:
        return ["import mbsplit", ""]
    stated = {each.name: getattr(known, each.name) for each in fields(known) if each.repr}
    arguments = [
        f"{name}={list(value) if isinstance(value, tuple) else value!r}" for name, value in stated.items() if value
    ]
    imports = f"from mbsplit import Knowledge{', Latent' * bool(known.latents)}"
    return ["import mbsplit", imports, "", f"known = {_wrapped('Knowledge', arguments)}"]


def _call(function: str, data: str, options: dict[str, Any], known: Knowledge | None) -> str:
    keywords = [f"{name}={value!r}" for name, value in options.items()]
    return _wrapped(function, [repr(data), *keywords, *["knowledge=known"] * bool(known)])


def _wrapped(function: str, arguments: list[str]) -> str:
    line = f"{function}({', '.join(arguments)})"
    return line if len(line) <= _ONE_LINE else "\n".join([f"{function}(", *(f"    {each}," for each in arguments), ")"])
