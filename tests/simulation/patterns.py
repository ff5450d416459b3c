"""The ways in which a job loads its table. `labels` has the date of each of its runs so far, this one last."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass

from tests.simulation.statements import Statement

_DAYS_OF_STAGING_KEPT = 3


@dataclass(frozen=True)
class Pattern:
    name: str
    run: Callable
    # How often the generator picks it.
    weight: float
    deploy: Callable = lambda job, revision: []
    # The verb that a dialect must have.
    needs: str = "insert"
    source_counts: tuple = (1, 1, 2)
    # A view or a stream would be broken by the loss of its table.
    needs_lasting_sources: bool = False
    may_be_hourly: bool = False


def _either(job, verb, otherwise):
    return verb if job.variant and verb in job.dialect.forms else otherwise


def _rebuild(job, revision, labels):
    return job.dialect.rebuild(job.target, revision.sources, has_extra_column=revision.has_extra_column)


def _overwrite(job, revision, labels):
    return [Statement("overwrite", job.target, revision.sources)]


def _incremental(job, revision, labels):
    return [Statement(_either(job, "merge", "insert"), job.target, revision.sources, watermark=job.target)]


def _create_if_missing(job, revision, labels):
    """The first statement does nothing, though it looks like a rebuild from one source."""
    return [Statement("create_if_missing", job.target, revision.sources[:1]), *_top_up(job, revision, labels)]


def _top_up(job, revision, labels):
    return [Statement("insert", job.target, revision.sources, since=labels[-1][:10].replace("_", "-"))]


def _through(job, stage, sources, *, verb="create", watermark=None):
    return [Statement(verb, stage, sources, watermark=watermark), Statement("insert", job.target, (stage,))]


def _dated_staging(job, revision, labels):
    stage = f"{job.target}_stg_{labels[-1]}"
    return [*_through(job, stage, revision.sources, watermark=job.target), Statement("drop", stage)]


def _kept_staging(job, revision, labels):
    old = labels[-_DAYS_OF_STAGING_KEPT - 1 : -_DAYS_OF_STAGING_KEPT]
    drops = [Statement("drop", f"{job.target}_stg_{label}") for label in old]
    return _ever_new_tables(job, revision, labels) + drops


def _ever_new_tables(job, revision, labels):
    return _through(job, f"{job.target}_stg_{labels[-1]}", revision.sources)


def _temporary_staging(job, revision, labels):
    if job.variant:
        return _through(job, "batch", revision.sources, verb="create_temporary", watermark=job.target)
    return [Statement("create_temporary", "batch", revision.sources), *job.dialect.rebuild(job.target, ("batch",))]


def _snowpark(job, revision, labels):
    clone = f"snowpark_temp_table_{labels[-1].replace('_', 'x')}"
    return [Statement("clone_temporary", clone, revision.sources), *job.dialect.rebuild(job.target, (clone,))]


def _loads(job, sources):
    return tuple(Statement("insert", job.target, (source,)) for source in sources)


def _truncate_and_load(job, revision, labels):
    return [Statement("truncate", job.target), *_loads(job, revision.sources)]


def _build_and_swap(job, revision, labels):
    new, old = f"{job.target}_next", f"{job.target}_old"
    build = job.dialect.rebuild(new, revision.sources)
    if "swap" in job.dialect.forms:
        return [*build, Statement("swap", job.target, other=new), *([Statement("drop", new)] if job.variant else [])]
    renames = [Statement("rename", job.target, other=old), Statement("rename", new, other=job.target)]
    return [*build, *renames, Statement("drop", old)]


def _from_itself(job, revision, labels):
    return [Statement("replace", job.target, (job.target, *revision.sources))]


def _create_partner(job, revision):
    return [Statement("create_empty", f"{job.target}_twin")] if revision is job.revisions[0] else []


def _feed_each_other(job, revision, labels):
    twin = f"{job.target}_twin"
    if job.variant:
        return [Statement("insert", job.target, (twin, *revision.sources)), Statement("insert", twin, (job.target,))]
    return job.dialect.rebuild(job.target, (twin, *revision.sources)) + job.dialect.rebuild(twin, (job.target,))


def _through_a(kind, **options):
    def deploy(job, revision):
        return [Statement(f"create_{kind}", f"{job.target}_{kind}", revision.sources)]

    def run(job, revision, labels):
        sources = (f"{job.target}_{kind}",)
        return [Statement("insert", job.target, sources)] if job.variant else job.dialect.rebuild(job.target, sources)

    return Pattern(kind, run, deploy=deploy, needs=f"create_{kind}", needs_lasting_sources=True, **options)


def procedure_of(job):
    """Half are named after their table."""
    return f"{job.target}_load" if job.variant else f"work.p{zlib.crc32(job.target.encode())}"


def _with_procedure(name, body, before=lambda job, revision: [], **options):
    def deploy(job, revision):
        return [Statement("create_procedure", procedure_of(job), body=body(job, revision))]

    def run(job, revision, labels):
        return [*before(job, revision), Statement("call", procedure_of(job))]

    return Pattern(name, run, deploy=deploy, needs="call", **options)


def _client_load(job, revision, labels):
    """The client fetches the last source by itself. Any other is loaded in SQL."""
    *in_sql, fetched = revision.sources
    start = job.dialect.rebuild(job.target, tuple(in_sql)) if in_sql else [Statement("truncate", job.target)]
    return [*start, Statement(_either(job, "copy", "values"), job.target, (fetched,))]


REBUILD = Pattern("rebuild", _rebuild, 4, may_be_hourly=True)
PATTERNS = (
    REBUILD,
    Pattern("overwrite", _overwrite, 1, needs="overwrite"),
    Pattern("incremental", _incremental, 2, may_be_hourly=True),
    Pattern("create if missing", _create_if_missing, 0.5, needs="create_if_missing", source_counts=(2,)),
    Pattern("dated staging", _dated_staging, 0.6),
    Pattern("kept staging", _kept_staging, 0.4),
    Pattern("ever new tables", _ever_new_tables, 0.1),
    Pattern("temporary staging", _temporary_staging, 1),
    Pattern("snowpark", _snowpark, 0.7, needs="clone_temporary", source_counts=(1,)),
    Pattern("truncate and load", _truncate_and_load, 2.5, source_counts=(2, 2, 3)),
    Pattern("build and swap", _build_and_swap, 1.5),
    Pattern("rebuild from itself", _from_itself, 0.4, needs="replace"),
    Pattern("feed each other", _feed_each_other, 0.4, deploy=_create_partner),
    _through_a("view", weight=1.5),
    _through_a("stream", weight=1.5, source_counts=(1,)),
    _with_procedure("procedure", lambda job, revision: tuple(_truncate_and_load(job, revision, [])), weight=0.8),
    _with_procedure(
        "rebuild, then procedure",
        lambda job, revision: _loads(job, revision.sources[1:]),
        lambda job, revision: job.dialect.rebuild(job.target, revision.sources[:1]),
        weight=1,
        source_counts=(2,),
    ),
    Pattern("client load", _client_load, 1),
)


def _same_staging(job, revision, labels):
    stage = f"{job.target}_stg"
    return [*_through(job, stage, revision.sources, watermark=job.target), Statement("drop", stage)]


def _staging_with_target(job, revision, labels):
    stage = f"{job.target}_stg_{labels[-1]}"
    return [*_through(job, stage, (*revision.sources, job.target)), Statement("drop", stage)]


def _itself_and_new_table(job, revision, labels):
    day = f"{job.target}_day_{labels[-1]}"
    statements = [Statement("create", day, revision.sources), Statement("replace", job.target, (job.target, day))]
    return statements + [Statement("drop", day)] * job.variant


def _rolling_state(job, revision, labels):
    """Each night's table is made from the last, by two ways, and replaces it. A report or an input of each stays."""
    state, left, right, kept = (f"{job.target}_{part}_{labels[-1]}" for part in ("state", "left", "right", "kept"))
    last = tuple(f"{job.target}_state_{label}" for label in labels[-2:-1])
    before, after = [Statement("create", kept, revision.sources)], [Statement("create", kept, (state,))]
    halves = [
        Statement("create", half, (*last, *((kept,) if job.variant else revision.sources))) for half in (left, right)
    ]
    build = [*halves, Statement("create", state, (left, right))]
    drops = [Statement("drop", name) for name in (left, right, *last)]
    return before + build + drops if job.variant else build + after + drops


# The generator never picks these. Their history is hard to keep short, so `benchmarks.nights` measures them too.
GROWING_PATTERNS = (
    Pattern("one staging table, with a watermark", _same_staging, 0),
    Pattern("dated staging that joins its target", _staging_with_target, 0),
    Pattern("rebuild from itself and a new table", _itself_and_new_table, 0),
    Pattern("rolling state", _rolling_state, 0),
)
# For a second job, which adds rows to a table after the first has rebuilt it.
TOP_UPS = (
    Pattern("top-up", _top_up, 1),
    _with_procedure("top-up by procedure", lambda job, revision: _loads(job, revision.sources), weight=1),
)
