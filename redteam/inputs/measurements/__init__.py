"""Counts, labels and scores that users or other tools have made."""
