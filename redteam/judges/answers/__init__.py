"""Judges of which answer a reply gives to a closed question."""
