"""One attacker on one behavior: its turns at the target, and their verdicts."""
