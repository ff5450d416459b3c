"""When each edge was last verified, and whether its own rhythm called for more."""

from functools import cached_property, lru_cache
from itertools import pairwise, product
from typing import NamedTuple

from datahub_lineage_ext.audit.estate import Estate, Pair, covered_time
from datahub_lineage_ext.audit.fault import Fault
from datahub_lineage_ext.audit.feeds import feeds_of
from datahub_lineage_ext.evidence.model import ObservedEdge, ReviewItem
from datahub_lineage_ext.ledger.records.audit import Freshness
from datahub_lineage_ext.times import DAY, HOUR, iso

# Three days of work in one week are somebody's project. A job has run more often, or over a longer time.
_DAYS_FOR_RHYTHM = 4
# Two weeks, less the hours by which a weekly job's start may vary.
_SPAN_FOR_RHYTHM = 13 * DAY + 12 * HOUR
# A weekend or a holiday.
_GRACE = 2 * DAY
# An edge is overdue after its longest gap, and silent after this many.
_GAPS_FOR_SILENCE = 2.5
# A nightly job may pause for a week of holidays.
_LEAST_SILENCE = 7 * DAY


class Verdict(NamedTuple):
    freshness: Freshness
    last_verified: int | None = None
    # The log's edge that stands for it.
    observed: ObservedEdge | None = None
    silent: Fault | None = None


class Verifier:
    """Ask for the edges of one downstream together: what feeds it is remembered only briefly."""

    def __init__(self, estate: Estate, window: int) -> None:
        self._estate = estate
        self._since = estate.now - window
        self._feeds = lru_cache(maxsize=1024)(lambda urn: feeds_of(estate, urn))
        self._watching = {
            key for key, log in estate.evidence.logs.items() if covered_time(log, self._since, estate.now)
        }
        self._is_watched = lru_cache(maxsize=1024)(self._log_covers_window)
        self._indirect = estate.conduits.union(estate.siblings)
        written = (urn for urn, table in estate.evidence.tables.items() if table.former_upstreams)
        self._with_evidence = {*estate.observed_into, *written, *self._view_uses}

    def verdict(self, pair: Pair) -> Verdict:
        estate = self._estate
        upstream, downstream = pair
        if estate.are_siblings(upstream, downstream):
            return self._sibling_verdict(pair)
        routes = [pair] if self._indirect.isdisjoint(pair) else self._routes(pair)
        seen, last, observed = 0, 0, None
        for route in routes:
            # Most of a large catalog is never written in the log.
            if route[1] in self._with_evidence:
                if (edge := self._edge(route)) and (time := estate.sighting(edge) or 0) > seen:
                    seen, observed = time, edge
                last = max(last, seen, self._other_evidence(route))
        overdue, silent = self._lateness(pair, observed, last) if observed else (False, None)
        if overdue or last >= self._since:
            return Verdict("verified" if last >= self._since else "overdue", last, observed, silent)
        watched = any(self._is_watched(route[1]) and (observed or estate.log_could_show(*route)) for route in routes)
        return Verdict("not_due" if watched else "unverifiable", last or None, observed)

    def _routes(self, pair: Pair) -> list[Pair]:
        """The pairs of tables that a log would show for an edge of a job or a dbt node."""
        estate = self._estate
        if estate.addresses.keys().isdisjoint(pair):
            return []
        sources = estate.tables_behind(pair[0], estate.upstreams)
        return list(product(sources, estate.tables_behind(pair[1], estate.downstreams)))

    def _edge(self, route: Pair) -> ObservedEdge | None:
        estate = self._estate
        source, target = route
        if (direct := estate.evidence.edges.get(route)) or target not in estate.observed_into:
            return direct
        feeds, address = self._feeds(target), estate.addresses.get(source)
        bridged = address and estate.log_could_show(source, target) and feeds.bridged.get(address.table)
        return feeds.tables.get(source) or bridged or None

    def _other_evidence(self, route: Pair) -> int:
        """A use of the view that it leads into, or a sighting from before the table was last cleared."""
        source, target = route
        table = self._estate.evidence.tables.get(target)
        earlier = table.former_upstreams.get(source, 0) if table else 0
        return max(earlier if earlier <= self._estate.now else 0, self._view_uses.get(target, 0))

    @cached_property
    def _view_uses(self) -> dict[str, int]:
        """When each view was last read, by a statement or through another view."""
        estate = self._estate
        uses: dict[str, int] = {}
        for time, view in sorted(((self._last_read(view), view) for view in estate.views), reverse=True):
            pending = [view] if time else []
            while pending:
                if (urn := pending.pop()) in estate.views and urn not in uses:
                    uses[urn] = time
                    logged = [edge.upstream for edge in estate.observed_into.get(urn, ())]
                    pending.extend(logged or estate.sources_in_catalog(urn))
        return uses

    def _last_read(self, urn: str) -> int:
        evidence = self._estate.evidence
        table = evidence.tables.get(urn)
        times = (table.last_read or 0 if table else 0, evidence.only_queried.get(urn, 0))
        return max((time for time in times if time <= self._estate.now), default=0)

    def _sibling_verdict(self, pair: Pair) -> Verdict:
        """A model's edge to its table holds when the table is written, and a table's to its source node when read."""
        estate = self._estate
        times = [0]
        for urn in estate.tables(pair[0]):
            table = estate.evidence.tables.get(urn)
            times += [table.last_written or 0 if table else 0, self._view_uses.get(urn, 0)]
            times += [estate.sighting(edge) or 0 for edge in estate.observed_into.get(urn, ())]
            if pair[1] in estate.dbt_nodes:
                times += [self._last_read(urn), self._reads_through_views.get(urn, 0)]
        last = max(time for time in times if time <= estate.now)
        if last >= self._since:
            return Verdict("verified", last)
        return Verdict(
            "not_due" if any(map(self._is_watched, estate.tables(pair[0]))) else "unverifiable", last or None
        )

    @cached_property
    def _reads_through_views(self) -> dict[str, int]:
        estate = self._estate
        by_time = sorted(self._view_uses.items(), key=lambda use: use[1])
        return {source: time for view, time in by_time for source in estate.sources_in_catalog(view)}

    def _log_covers_window(self, urn: str) -> bool:
        log = self._estate.log_of(urn)
        return log is not None and log.namespace.key in self._watching

    def _lateness(self, pair: Pair, edge: ObservedEdge, last: int) -> tuple[bool, Fault | None]:
        """Whether it has missed a run, and the fault if it has missed several."""
        gap = self._usual_gap(edge) if self._estate.now - last > _GRACE else None
        if gap is None:
            return False, None
        # A warehouse's log says nothing about an edge that only OpenLineage showed.
        logs = [self._estate.evidence.logs.get(key) for key in edge.logs] or [self._estate.log_of(edge.downstream)]
        silence = max(covered_time(log, last, self._estate.now) for log in logs)
        many_a_day = edge.count > 2 * ((edge.last_seen - edge.first_seen) // DAY + 1)
        patience = max(_GAPS_FOR_SILENCE * gap + _GRACE, 0 if many_a_day else _LEAST_SILENCE)
        silent = silence > patience and self._may_be_silent(pair, edge, last, gap)
        return silence > gap + _GRACE, self._silent(pair, last, gap, silence) if silent else None

    def _usual_gap(self, edge: ObservedEdge) -> int | None:
        """The longest pause between its runs; None for what does not recur, and for a view, which need not."""
        days = [time for time in edge.recent if time <= self._estate.now]
        if len(days) < 3 or edge.type == "VIEW" or edge.downstream in self._estate.views:
            return None
        if len(days) < _DAYS_FOR_RHYTHM and days[-1] - days[0] < _SPAN_FOR_RHYTHM:
            return None
        return max(DAY, *(later - earlier for earlier, later in pairwise(days)))

    def _may_be_silent(self, pair: Pair, edge: ObservedEdge, last: int, gap: int) -> bool:
        """The job may still run as a statement that waits for review. A job's own edges are left to its tables'."""
        waiting = self._last_reviews.get(edge.downstream, 0) > last
        # One whose target is unknown may be the same job, if its user began it when the next run was due.
        successors = (item for item in self._untargeted_reviews if item.user == edge.user and item.count > 1)
        waiting = waiting or any(last < item.first_seen <= last + gap + _GRACE for item in successors)
        return not waiting and all(urn in self._estate.addresses for urn in pair)

    @cached_property
    def _untargeted_reviews(self) -> list[ReviewItem]:
        return [item for item in self._estate.evidence.reviews if not item.targets]

    @cached_property
    def _last_reviews(self) -> dict[str, int]:
        by_time = sorted(self._estate.evidence.reviews, key=lambda item: item.last_seen)
        return {target: item.last_seen for item in by_time for target in item.targets}

    def _silent(self, pair: Pair, last: int, gap: int, silence: int) -> Fault:
        upstream, downstream = map(self._estate.name, pair)
        evidence = (
            f"It used to run at least every {_days(gap)}, and was last seen at {iso(last)}.",
            f"The log covers {_days(silence)} since then.",
        )
        summary = f"{downstream} has not been loaded from {upstream} for {_days(self._estate.now - last)}."
        fix = "Restart the job that loaded it, or retire the table if it was meant to stop."
        return Fault("stale.silent", *pair, summary, evidence, fix)


def _days(duration: int) -> str:
    days = round(duration / DAY)
    return "day" if days == 1 else f"{days} days"
