"""Requests as a browser copies them."""
