"""The pull-request gate: what changes, whom it affects, and who has agreed."""
