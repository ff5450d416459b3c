"""Options and output that the commands share."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

import click
import msgspec
from dateutil.parser import isoparse

from datahub_lineage_ext.escaping import printable, printable_json
from datahub_lineage_ext.times import MINUTE, iso, now, to_millis
from datahub_lineage_ext.wording import counted

if TYPE_CHECKING:
    from datahub_lineage_ext.workspace import Workspace

F = TypeVar("F", bound=Callable[..., Any])

recipe_option = click.option(
    "-c", "--config", "recipe", required=True, metavar="RECIPE", help="The recipe that `datahub ingest` takes."
)


last_audit_option = click.option(
    "--last-audit", is_flag=True, help="Answer from the graph of the last audit: quicker, and as old as that."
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


def echo_lines(lines: Iterable[str], *, err: bool = False) -> None:
    """Each stays one line, whatever the names in it hold."""
    click.echo("".join(printable(line.replace("\n", " ")) + "\n" for line in lines), nl=False, err=err)


def warn_of_missing_log(workspace: "Workspace") -> None:
    """For a command that can answer from the catalog alone."""
    if workspace.missing_log:
        echo_lines([f"Warning: {workspace.missing_log} This answer goes without that log."], err=True)


def json_text(value: Any) -> str:
    """A value that is no plain record, such as a node, gives its public fields through `to_dict`."""
    encode = msgspec.json.Encoder(enc_hook=lambda each: each.to_dict()).encode
    return printable_json(msgspec.json.format(encode(value), indent=2).decode())


def json_pieces(document: dict[str, Any]) -> Iterator[str]:
    """The same text and a line end, a list's item at a time, since a large report takes hundreds of megabytes."""
    for position, (key, value) in enumerate(document.items()):
        yield f"{',' if position else '{'}\n  {json_text(key)}: "
        if value and isinstance(value, list):
            for number, item in enumerate(value):
                yield ("," if number else "[") + f"\n{json_text(item)}".replace("\n", "\n    ")
            yield "\n  ]"
        else:
            yield json_text(value).replace("\n", "\n  ")
    yield "\n}\n"


def show(output_format: str, as_json: Any, lines: Iterable[str]) -> None:
    """A command's answer: that value for `--format json`, else those lines."""
    if output_format == "json":
        click.echo(json_text(as_json))
    else:
        echo_lines(lines)


def tell_age(audited_at: int | None) -> dict[str, str]:
    """Says how old an answer from the last audit is, and gives the same as a key for its JSON."""
    if audited_at is None:
        return {}
    minutes = max(0, now() - audited_at) // MINUTE
    age = counted(minutes, "minute") if minutes < 120 else counted(minutes // 60, "hour")
    click.echo(f"From the graph of the last audit, read at {iso(audited_at)}, {age} ago.", err=True)
    return {"audited_at": iso(audited_at)}


def with_iso_times(record: msgspec.Struct, **more: Any) -> dict[str, Any]:
    """A record's fields for JSON, with its sightings in ISO 8601."""
    fields = msgspec.to_builtins(record)
    return fields | {name: iso(fields[name]) for name in ("first_seen", "last_seen", "time") if name in fields} | more
