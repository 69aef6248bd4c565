"""Copies of a model on the machines of a Ray cluster."""
