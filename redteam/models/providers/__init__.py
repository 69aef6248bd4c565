"""Hosted models, reached through their vendors' SDKs."""
