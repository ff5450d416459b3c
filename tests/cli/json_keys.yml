# Run in this order on the demo, each with `--format json`.
reconcile: >
  adhoc_tables.created_at adhoc_tables.creator adhoc_tables.dependents adhoc_tables.last_read adhoc_tables.last_written
  adhoc_tables.reach adhoc_tables.urn agreement blind_spots.affected blind_spots.detail blind_spots.fix
  blind_spots.last_written blind_spots.owners blind_spots.reach blind_spots.reason blind_spots.summary blind_spots.urn
  findings.affected findings.cause findings.columns findings.downstream findings.evidence findings.first_seen
  findings.fix findings.id findings.logged findings.owners findings.paths findings.reach findings.resolved_at
  findings.rule findings.severity findings.status findings.suggestion findings.summary findings.upstream findings.waiver
  logs.covered_from logs.covered_to logs.holes logs.last_run logs.namespace logs.out_of_date logs.platform
  logs.unreadable_writes metrics.adhoc_share metrics.by.database.*.edges metrics.by.database.*.mean_confidence
  metrics.by.database.*.not_due metrics.by.database.*.overdue metrics.by.database.*.unverifiable
  metrics.by.database.*.verified metrics.by.environment.*.edges metrics.by.environment.*.mean_confidence
  metrics.by.environment.*.not_due metrics.by.environment.*.overdue metrics.by.environment.*.unverifiable
  metrics.by.environment.*.verified metrics.by.owner.*.edges metrics.by.owner.*.mean_confidence
  metrics.by.owner.*.not_due metrics.by.owner.*.overdue metrics.by.owner.*.unverifiable metrics.by.owner.*.verified
  metrics.by.platform.*.edges metrics.by.platform.*.mean_confidence metrics.by.platform.*.not_due
  metrics.by.platform.*.overdue metrics.by.platform.*.unverifiable metrics.by.platform.*.verified
  metrics.completeness.blind_spots metrics.completeness.complete metrics.completeness.entry_points
  metrics.completeness.share metrics.completeness.tables metrics.confidence_bins metrics.edges metrics.lineage_coverage
  metrics.mean_confidence metrics.new_findings metrics.not_due metrics.open_findings metrics.overdue
  metrics.resolved_findings metrics.review_backlog metrics.supplied metrics.unchecked_findings metrics.unverifiable
  metrics.verified metrics.verified_by_tool metrics.verified_share resolved time unchecked waived
  metrics.by.database.*.due metrics.by.database.*.due_ran metrics.by.environment.*.due metrics.by.environment.*.due_ran
  metrics.by.owner.*.due metrics.by.owner.*.due_ran metrics.by.platform.*.due metrics.by.platform.*.due_ran
  metrics.due metrics.due_ran metrics.due_share
dashboard --out {out}/page.html: >
  out
explain exec_kpis: >
  edges.columns.by_field edges.columns.confidence edges.columns.downstream edges.columns.empty edges.columns.kind
  edges.columns.reasons edges.columns.shape edges.columns.upstream edges.columns_complete edges.confidence edges.count
  edges.downstream edges.empty edges.first_seen edges.last_seen edges.logs edges.origins edges.query_id edges.reasons
  edges.recent edges.shape edges.statement edges.supplied edges.supplied_by edges.type edges.upstream edges.user
  edges.uses edges.via urn
explain --sql "create table sandbox.maya.x as select email from raw.shop.customers": >
  edges.columns.by_field edges.columns.confidence edges.columns.downstream edges.columns.empty edges.columns.kind
  edges.columns.reasons edges.columns.shape edges.columns.upstream edges.confidence edges.downstream edges.empty
  edges.reasons edges.type edges.upstream edges.uses edges.via manual_review statement
explain --sql "execute immediate $unknown": >
  edges manual_review.detail manual_review.reason statement
review: >
  items.count items.dependents items.detail items.first_seen items.last_seen items.namespace items.query_id items.reason
  items.shape items.statement items.targets items.user
impact raw.shop.orders --column status: >
  as_of column column_lineage_ends direction nodes.basis nodes.columns nodes.confidence nodes.hops nodes.kind nodes.name
  nodes.observed nodes.owners nodes.path nodes.platform nodes.stale nodes.state nodes.supplied_by nodes.tool_read
  nodes.tool_read.by nodes.tool_read.last_seen nodes.tool_read.tool nodes.type nodes.urn nodes.via notes owners
  stale_left_out.downstream stale_left_out.rule stale_left_out.upstream start.kind start.name start.owners
  start.platform start.state start.type start.urn statements.count statements.fingerprint statements.kind
  statements.last_seen statements.sql statements.to_client statements.tool statements.user statements.via summary
impact raw.shop.order_items --column unit_price: >
  as_of column column_lineage_ends.downstream column_lineage_ends.upstream direction nodes.basis nodes.columns
  nodes.confidence nodes.hops nodes.kind nodes.name nodes.observed nodes.owners nodes.path nodes.platform nodes.stale
  nodes.state nodes.supplied_by nodes.tool_read nodes.tool_read.by nodes.tool_read.last_seen nodes.tool_read.tool
  nodes.type nodes.urn nodes.via notes owners stale_left_out start.kind start.name start.owners start.platform
  start.state start.type start.urn statements.count statements.fingerprint statements.kind statements.last_seen
  statements.sql statements.to_client statements.tool statements.user statements.via summary
diff --from {day}: >
  changes.change changes.columns_added changes.columns_removed changes.confidence changes.downstream changes.first_seen
  changes.last_seen changes.sql_after changes.sql_before changes.supplied_by changes.upstream changes.user
  changes.uses_added changes.uses_removed from to
trace --tag pii:email --propagate --dry-run: >
  added.field added.label added.urn blind_spots.columns blind_spots.names_traced_table blind_spots.reason
  blind_spots.shape blind_spots.tables blind_spots.users copies.certain copies.columns copies.confidence copies.hops copies.node.kind
  copies.node.name copies.node.owners copies.node.platform copies.node.state copies.node.type copies.node.urn
  copies.path copies.supplied_by labels notes removed
gate demo/migration.sql --override urgent: >
  affected.certain affected.changes affected.confidence affected.hops affected.node.kind affected.node.name
  affected.node.owners affected.node.platform affected.node.state affected.node.type affected.node.urn basis.blind_spots
  basis.recurring basis.since basis.statements basis.until changes changing failing.count failing.kind failing.last_seen
  failing.name failing.owners failing.reason failing.sql failing.tool failing.user fingerprint notes override.by
  override.reason owners.acknowledged_by owners.logins owners.owner status summary unchecked
export: >
  confidence downstream downstream_name first_seen in_catalog in_ledger last_seen origins reasons sightings stale
  supplied_by upstream upstream_name via
export --columns: >
  confidence downstream downstream_column stale upstream upstream_column
retract: >
  applied assertions column_edges datasets edges incidents kept_datasets queries tags unpatchable_datasets
prune --apply --out {out}/pruned.json: >
  applied edges.column_edges edges.columns edges.downstream edges.id edges.reason edges.rule edges.summary
  edges.upstream kept.column_edges kept.columns kept.downstream kept.id kept.reason kept.rule kept.summary kept.upstream
  run share
undo --list: >
  edges.downstream edges.upstream finished run time
undo --out {out}/undone.json: >
  column_edges edges failed missing run
review --confirm raw.shop.orders stg_orders: >
  closed recorded
review --decisions: >
  decisions.accepted_columns decisions.by decisions.downstream decisions.in_file decisions.namespace
  decisions.rejected_columns decisions.shape decisions.time decisions.upstream decisions.verdict
doctor: >
  checks.detail checks.fix checks.name checks.needed checks.ok would_publish.column_edges_retracted
  would_publish.column_edges_skipped would_publish.column_edges_written would_publish.datasets_created
  would_publish.datasets_over_cap would_publish.datasets_restored would_publish.datasets_soft_deleted
  would_publish.edges_added would_publish.edges_below_min_confidence would_publish.edges_held_by_others
  would_publish.edges_of_other_origins would_publish.edges_pruned would_publish.edges_retracted
  would_publish.edges_skipped would_publish.edges_unchanged would_publish.edges_updated would_publish.manual_review
  would_publish.queries_written would_publish.retractions_withheld would_publish.review_tags_added
  would_publish.review_tags_removed would_publish.rows_read
cause analytics.reporting.channel_roi: >
  causes.difference causes.evidence causes.explains causes.kind causes.name causes.owners causes.reason causes.time
  causes.urn causes.user column notes rerun.kind rerun.name rerun.owners rerun.platform rerun.state rerun.type rerun.urn
  since start.kind start.name start.owners start.platform start.state start.type start.urn tell
