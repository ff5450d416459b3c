"""Statements that need a person."""

from contextlib import suppress

from msgspec.structs import replace

from datahub_lineage_ext.replay.scope import NoContextError, Scope
from datahub_lineage_ext.replay.state import ReviewState
from datahub_lineage_ext.sql.plan import Review

_MOST_TARGETS = 50
_MOST_PER_TABLE = 20


def file_review(scope: Scope, step: Review) -> None:
    """Queues the statement under its fingerprint. Its targets keep their edges, marked as incomplete."""
    metastore, statement = scope.metastore, scope.statement
    targets = []
    for ref in step.targets:
        with suppress(NoContextError):
            place = scope.target(ref)
            table = scope.edit_table(place)
            table.content = metastore.intern(replace(metastore.content(table.content), understood=False))
            table.last_written = statement.time
            if not (place.temporary or statement.denied):
                table.reviews = tuple(dict.fromkeys((*table.reviews, statement.fingerprint)))[-_MOST_PER_TABLE:]
                table.origin = table.origin or statement.origin
                targets.append(place.name)
    if statement.denied:
        return
    review = metastore.review(statement.fingerprint) or ReviewState(
        statement.fingerprint, step.reason, statement.time, step.detail
    )
    review.count += review.query_id != statement.query_id
    review.last_seen, review.user, review.query_id = statement.time, statement.user, statement.query_id
    review.targets = tuple(dict.fromkeys((*review.targets, *targets)))[-_MOST_TARGETS:]
    metastore.changes.reviews[statement.fingerprint] = review
