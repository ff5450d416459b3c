"""The ledger's tables, as the newest migration leaves them. Binary bodies are MessagePack."""

from sqlalchemy import BigInteger, Column, Index, LargeBinary, MetaData, Table, Text

metadata = MetaData()

records = Table(
    "records",
    metadata,
    Column("shelf", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("body", Text, nullable=False),
)

# One row for all statements that differ only in comments and value literals.
fingerprints = Table(
    "shapes",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("shape", Text, primary_key=True),
    Column("text", Text, nullable=False),
    # A cache, and no part of the format. `version` names the code that made it, and `canonical` is its source.
    Column("plan", LargeBinary),
    Column("version", Text, nullable=False, server_default=""),
    Column("canonical", Text),
)

# The statements within the replay horizon.
statements = Table(
    "statements",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("query_id", Text, primary_key=True),
    Column("session", Text, nullable=False),
    Column("time", BigInteger, nullable=False),
    Column("body", LargeBinary, nullable=False),
    Index("statements_by_time", "namespace", "time"),
    Index("statements_by_session", "namespace", "session", "time"),
)

# Digests of the query ids that have left the horizon, which tell a repeated row from a backfill.
settled_days = Table(
    "settled_days",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("day", BigInteger, primary_key=True),
    Column("digests", LargeBinary, nullable=False),
)

# Replay's state. `epoch` is the checkpoint after which the version was written; a null body is a deletion.
states = Table(
    "states",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("epoch", BigInteger, primary_key=True),
    Column("body", LargeBinary),
    Index("states_by_epoch", "namespace", "epoch"),
)

# A table's sources and column flows, under their digest.
contents = Table(
    "contents",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("body", LargeBinary, nullable=False),
)

# A table's state after each change of its lineage.
history = Table(
    "history",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("time", BigInteger, primary_key=True),
    Column("body", LargeBinary, nullable=False),
    Index("history_by_time", "namespace", "time"),
)

# The last SELECT that named a table.
reads = Table(
    "reads",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("time", BigInteger, nullable=False),
)

# The same for each BI tool, and for each chart and dashboard that its queries name.
tool_reads = Table(
    "tool_reads",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("reader", Text, primary_key=True),
    Column("time", BigInteger, nullable=False),
)

# The recent statements, SELECTs too: one row for each fingerprint and context.
workload = Table(
    "workload",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("recurs", BigInteger, nullable=False),
    Column("last_seen", BigInteger, nullable=False),
    # The body goes without its text, which stands apart so that the database can search it.
    Column("body", LargeBinary, nullable=False),
    Column("text", Text, nullable=False),
    Index("workload_by_rank", "namespace", "recurs", "last_seen", "key"),
)

# What the last audit joined into its graph. A cache: the bodies are no part of the format.
graph_pages = Table(
    "graph_pages",
    metadata,
    Column("part", Text, primary_key=True),
    Column("number", BigInteger, primary_key=True),
    Column("body", LargeBinary, nullable=False),
)

# Digests of the statements that were seen once and did not fit, by which a second run is recognised.
workload_overflow = Table(
    "workload_overflow",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("day", BigInteger, primary_key=True),
    Column("digests", LargeBinary, nullable=False),
)
