"""Months of a warehouse whose true lineage is known, shown to the product through a damaged log.

generator  draws jobs (`jobs`, `patterns`) and people's work from a seed
history    runs them on the model (`warehouse`), and keeps the log and the `truth` of each moment
damage     spoils the log files (`export`), the recipe or the ledger; `silences` says whether a hole shows
runner     ingests, reconciles and prunes on some nights, beside other producers (`catalog`)
verdict    compares the answers with the truth, and finds the damage that caused each wrong one

Only `runner` touches the product, through the recipe and the commands.
"""
