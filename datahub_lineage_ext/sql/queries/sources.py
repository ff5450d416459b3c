"""A FROM clause, with its joins, as a scope."""

from collections.abc import Iterable
from typing import Literal

from msgspec.structs import replace
from sqlglot import exp

from datahub_lineage_ext.sql.queries import reshaping
from datahub_lineage_ext.sql.queries.column_names import column_name
from datahub_lineage_ext.sql.queries.context import Context
from datahub_lineage_ext.sql.queries.default_names import function_name
from datahub_lineage_ext.sql.queries.expressions import reads_of
from datahub_lineage_ext.sql.queries.table_functions import file_rows, function_items, values_items
from datahub_lineage_ext.sql.queries.table_names import names_a_table, table_ref
from datahub_lineage_ext.sql.query_plan import Computed, Fields, Filter, From, Invoked, Name, Relabel, Source
from datahub_lineage_ext.sql.text.cursor import ComputedName


class FromClause:
    """Collects the sources of one scope, left to right, and the conditions that join them."""

    def __init__(self, context: Context) -> None:
        self._outer = context
        self._sources: list[Source] = []
        self._visible = dict(context.sources)
        self._conditions: list[exp.Expr] = []

    def add(self, node: exp.Expr, joins: Iterable[exp.Expr] = ()) -> None:
        self.add_source(self._source(node))
        own = None if isinstance(node, exp.Select) else node.args.get("joins")
        for join in (*(own or ()), *joins):
            self._join(join)

    def add_target(self, table: exp.Expr) -> None:
        self.add_source(replace(self._source(table), target=True))
        for join in table.args.get("joins") or ():
            self._join(join)

    def add_source(self, source: Source) -> None:
        self._sources.append(source)
        if source.alias:
            self._visible[source.alias.lower()] = True

    def match_recognize(self, clause: exp.Expr) -> None:
        inner = self.close()
        node = inner.add(reshaping.match_recognize(clause, inner))
        self._sources, self._conditions = [], []
        self.add_source(self._aliased(node, clause))

    def close(self, *conditions: exp.Expr | None) -> Context:
        """The context inside the scope, after recording what its joins and the given conditions use."""
        context = self._lateral()
        _add_filter([*self._conditions, *filter(None, conditions)], context, joined=len(self._sources) > 1)
        return context

    def only(self, sources: slice) -> Context:
        """A context that sees only some of the sources."""
        return self._scope(self._sources[sources])

    def _scope(self, sources: list[Source]) -> Context:
        outer = self._outer
        return replace(outer, scope=outer.add(From(tuple(sources), outer.scope)), sources=self._visible)

    def _lateral(self) -> Context:
        """The context of a source that can see those to its left."""
        return self._scope(self._sources) if self._sources else self._outer

    def _join(self, join: exp.Expr) -> None:
        args, node = join.args, join.this
        conditions = [condition for key in ("on", "match_condition") if (condition := args.get(key))]
        source = self._source(node)
        using = self._outer.names(args.get("using"))
        method = (args.get("method") or "").upper()
        natural = method == "NATURAL"
        if using or natural:
            side = "LEFT" if method == "ASOF" else join.text("side").upper()
            source = replace(source, join=_SIDES.get(side, ""), using=using, natural=natural)
        self.add_source(source)
        if (args.get("kind") or "").upper() in ("SEMI", "ANTI"):
            _add_filter(conditions, self._lateral(), joined=True)
            self._sources[-1] = replace(source, join="semi")
        else:
            self._conditions += conditions
        for nested in node.args.get("joins") or ():
            self._join(nested)
        if args.get("pivots"):
            self._sources = [self._pivoted(self._sources, args["pivots"])]

    def _source(self, node: exp.Expr) -> Source:
        source = self._unpivoted_source(node)
        pivots = node.args.get("pivots")
        return self._pivoted([source], pivots) if pivots else source

    def _unpivoted_source(self, node: exp.Expr) -> Source:
        if isinstance(node, exp.Table):
            return self._table(node)
        if isinstance(node, exp.Subquery):
            return self._parenthesised(node)
        if isinstance(node, exp.Lateral | exp.TableFromRows):
            return self._call(node.this, node)
        if isinstance(node, exp.Unnest):
            return self._call(node, node)
        if isinstance(node, exp.Values):
            context = self._lateral()
            return self._aliased(context.project(values_items(node.expressions, context)), node)
        if isinstance(node, exp.TableAlias):  # what a pipe's `|> AS name` leaves
            return self._named(node.this)
        if isinstance(node, exp.Stream):
            return self._source(node.this)
        if isinstance(node, exp.AtIndex | exp.Pivot | exp.Bracket):
            return self._navigation(node)
        return self._aliased(self._outer.query(node), node)

    def _table(self, table: exp.Table) -> Source:
        this = table.this
        if calls := table.args.get("rows_from"):
            context = self._lateral()
            items = [item for call in calls for item in function_items(call.this or call, "", (), context)]
            return self._aliased(context.project(items), table)
        if isinstance(this, exp.SemanticView):
            view = FromClause(self._outer)
            view.add(this.this)
            inner = view.close()
            return self._aliased(inner.add(reshaping.semantic_view(this, inner)), table)
        if type(this) is not exp.Identifier and not names_a_table(this):
            return self._call(this, table)
        return self._navigation(table) if self._is_array_path(table) else self._named(table)

    def _named(self, node: exp.Expr) -> Source:
        context = self._outer
        try:
            ref = table_ref(node, context.draft.platform)
        except ComputedName:
            return self._aliased(context.unresolved_source(), node)
        name = ref.parts[-1]
        if len(ref.parts) == 1 and (cte := context.ctes.get(context.cte_key(name))) is not None and ref.kind == "table":
            context.draft.ctes_read.add(cte)
            return self._aliased(cte, node, name)
        if ref.parts == (context.draft.grammar.dummy_table,):
            return self._aliased(context.project(()), node)
        if node.args.get("when") or node.args.get("version"):
            context.draft.earlier[ref] = None
        source = self._aliased(file_rows(node, ref, context) if ref.kind == "url" else context.scan(ref), node)
        if not source.alias and node.meta.get("quoted_table") and len(ref.parts) > 1:
            # One pair of quotes makes one name of `dataset.table`, so `table` alone is no alias.
            source = replace(source, value="", prefer="column")
        if not source.alias:  # Redshift's paths need an alias, and `sales.x` after `sales.sales` is a table
            self._visible[name.lower()] = context.draft.grammar.arrays_are_tables and name not in ref.parts[:-1]
        return source

    def _parenthesised(self, subquery: exp.Subquery) -> Source:
        inner = subquery.this
        if isinstance(inner, exp.Select | exp.SetOperation) or subquery.args.get("with_"):
            return self._aliased(self._outer.query(subquery), subquery)
        group = FromClause(replace(self._outer, sources=self._visible))
        group.add(inner)
        self._visible.update(group._visible)
        self._conditions += group._conditions
        if len(group._sources) == 1:
            return self._aliased(group._sources[0].node, subquery) if subquery.alias else group._sources[0]
        return self._aliased(self._outer.add(From(tuple(group._sources), self._outer.scope)), subquery)

    def _call(self, call: exp.Expr, holder: exp.Expr) -> Source:
        while isinstance(call, exp.TableFromRows | exp.Table | exp.Window):
            call = call.this
        if isinstance(call, exp.Subquery):
            return self._aliased(self._lateral().query(call), holder if holder.args.get("alias") else call)
        if names_a_table(call):
            return self._named(holder)
        context = self._lateral()
        alias, columns = _alias(holder if holder.args.get("alias") else call, context)
        if isinstance(call, exp.Unnest):
            if context.draft.grammar.array_paths and columns:
                alias, columns = columns[0], ()
            node, offset = context.project(function_items(call, alias, columns, context)), call.args.get("offset")
            apart = context.name(offset) if context.draft.grammar.arrays_are_tables and offset else ""
            return self._with_value(Source(node, alias, "element", offset=apart))
        items = function_items(call, alias, columns, context)
        if holder.args.get("ordinality") and not columns:
            items.append(Computed("ordinality"))
        node = context.project(items)
        if columns and any(isinstance(item, Fields | Invoked) for item in items):
            node = context.add(Relabel(node, columns, declared=True))
        return self._with_value(Source(node, alias or function_name(call)))

    def _is_array_path(self, table: exp.Table) -> bool:
        draft = self._outer.draft
        if not draft.grammar.array_paths or not self._visible or not table.args.get("db"):
            return False
        on = table.parent.args.get("on") if table.parent else None
        if not draft.grammar.arrays_are_tables and on is not None and on != exp.true():
            return False  # a schema named like an alias
        return self._visible.get(table.parts[0].name.lower(), False) and not table.meta.get("quoted_table")

    def _navigation(self, node: exp.Expr) -> Source:
        """`o.lines AS l`, and Redshift's `o.lines AS l AT i` and `UNPIVOT o.tags AS v AT k`."""
        context = self._lateral()
        if isinstance(node, exp.Pivot):
            node = node.this
        index = [node.expression] if isinstance(node, exp.AtIndex) else []
        if index:
            node = node.this
        path = next(n for n in node.walk() if isinstance(n, exp.Table | exp.Column | exp.Dot))
        name: Name = context.names(path.parts)
        alias = context.name(node.args["alias"]) if isinstance(node, exp.Alias) else _alias(node, context)[0]
        alias = alias or name[-1]
        element = (
            Fields(name=alias, of=name) if context.draft.grammar.arrays_are_tables else Computed(alias, choices=(name,))
        )
        positions = [Computed(position, (name,)) for position in context.names(index)]
        return self._with_value(Source(context.project([element, *positions]), alias, "element"))

    def _pivoted(self, sources: list[Source], pivots: list[exp.Expr]) -> Source:
        name = sources[0].alias or self._outer.draft.table_name(sources[0].node)
        for pivot in pivots:
            context = self._scope(sources)
            relabelled = bool(_alias(pivot, context)[1])
            if pivot.args.get("unpivot"):
                node = context.add(reshaping.unpivot(pivot, context))
            else:
                node = context.add(reshaping.pivot(pivot, context, relabelled=relabelled))
            sources = [self._aliased(node, pivot, sources[0].alias or name)]
        return sources[0]

    def _aliased(self, node: int, holder: exp.Expr, default: str = "") -> Source:
        context = self._outer
        alias, columns = _alias(holder, context)
        if columns:
            node = context.add(Relabel(node, columns))
        return self._with_value(Source(node, alias or default))

    def _with_value(self, source: Source) -> Source:
        """Says what the source's name means on its own."""
        grammar = self._outer.draft.grammar
        if not grammar.row_values:
            return source
        return replace(source, value=source.value or "row", prefer="source" if grammar.aliases_hide_columns else "")


_SIDES: dict[str, Literal["left", "right"]] = {"LEFT": "left", "RIGHT": "right"}


def _alias(node: exp.Expr, context: Context) -> tuple[str, tuple[str, ...]]:
    alias = node.args.get("alias")
    if not isinstance(alias, exp.TableAlias):
        return "", ()
    name = alias.args.get("this")
    return context.name(name) if isinstance(name, exp.Identifier) else "", context.names(alias.args.get("columns"))


def _add_filter(conditions: list[exp.Expr], context: Context, *, joined: bool) -> None:
    if uses := reads_of(conditions, context):
        unqualified = joined and any(not isinstance(use, int) and len(use) == 1 for use in uses)
        context.add(Filter(context.scope, uses, _equated(conditions, context) if unqualified else ()))


def _equated(conditions: list[exp.Expr], context: Context) -> tuple[tuple[Name, Name], ...]:
    pairs, stack = [], list(conditions)
    while stack:
        node = stack.pop()
        if isinstance(node, exp.And | exp.Paren | exp.Where):
            stack += node.iter_expressions()
        elif isinstance(node, exp.EQ):
            left, right = column_name(node.this, context), column_name(node.expression, context)
            if left and right and 1 in (len(left), len(right)):
                pairs.append((left, right))
    return tuple(pairs)
