"""Keeping keys and other private values out of files, logs and messages."""
