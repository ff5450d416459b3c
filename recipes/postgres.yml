# Mines a PostgreSQL server's own log into DataHub. docs/warehouses.md has the server's settings.
source:
  type: adhoc-lineage
  config:
    platform: postgres
    # Keep env, platform_instance and convert_urns_to_lowercase as in the recipe of DataHub's PostgreSQL source.
    env: PROD
    log:
      type: file
      # Plain-text, csvlog or jsonlog files, rotated and compressed ones too. On Debian: /var/log/postgresql/*.log*
      # Each run reads only new and changed files.
      path: ${POSTGRES_LOGS:-/var/log/postgresql/lineage/*.csv*}
      # Only for a plain-text log whose log_line_prefix is not detected.
      # line_prefix: '%m %u %d [%p]: '
    # The log does not show a search path that is set on the role or the database.
    # search_path: [analytics, public]
    # Keep this file between runs. The recipes of several warehouses may share it.
    ledger: ${LINEAGE_LEDGER:-lineage.db}

sink:
  type: datahub-rest
  config:
    server: ${DATAHUB_GMS_URL}
    token: ${DATAHUB_GMS_TOKEN:-}
