"""The stored format: every record that the ledger holds."""
