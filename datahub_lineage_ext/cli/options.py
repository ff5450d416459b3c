"""Options and output that the commands share."""

import re
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import click
import msgspec
from dateutil.parser import isoparse

from datahub_lineage_ext.evidence.model import Evidence
from datahub_lineage_ext.times import iso, to_millis

F = TypeVar("F", bound=Callable[..., Any])

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

recipe_option = click.option(
    "-c", "--config", "recipe", required=True, metavar="RECIPE", help="The recipe that `datahub ingest` takes."
)


def format_option(*formats: str) -> Callable[[F], F]:
    """The first format is the default."""
    return click.option("--format", "output_format", type=click.Choice(formats), default=formats[0], show_default=True)


class _Time(click.ParamType):
    name = "time"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        try:
            return to_millis(isoparse(value))
        except ValueError:
            self.fail(f"{value!r} is not an ISO 8601 date or time, such as 2026-11-02T09:00:00Z.", param, ctx)


TIME = _Time()


def printable(text: str) -> str:
    """Text from a warehouse or the catalog, without the characters that would steer a terminal."""
    return _CONTROL_CHARACTERS.sub("\N{REPLACEMENT CHARACTER}", text)


def echo_lines(lines: Iterable[str], *, err: bool = False) -> None:
    """Each stays one line, whatever the names in it hold."""
    click.echo("".join(printable(line.replace("\n", " ")) + "\n" for line in lines), nl=False, err=err)


def warn_if_empty(evidence: Evidence) -> None:
    if not evidence.logs:
        click.echo(
            "The ledger holds no log yet. Run `datahub ingest` first, from the same working directory.", err=True
        )


def json_text(value: Any) -> str:
    """A value that is no plain record, such as a node, gives its public fields through `to_dict`."""
    return msgspec.json.format(msgspec.json.encode(value, enc_hook=lambda each: each.to_dict()), indent=2).decode()


def show(output_format: str, as_json: Any, lines: Iterable[str]) -> None:
    """A command's answer: that value for `--format json`, else those lines."""
    if output_format == "json":
        click.echo(json_text(as_json))
    else:
        echo_lines(lines)


def with_iso_times(record: msgspec.Struct, **more: Any) -> dict[str, Any]:
    """A record's fields for JSON, with its sightings in ISO 8601."""
    fields = msgspec.to_builtins(record)
    return fields | {name: iso(fields[name]) for name in ("first_seen", "last_seen", "time") if name in fields} | more
