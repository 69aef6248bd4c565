"""Telling offline whether a reply refuses. Attackers steer by it, and a judge reports it."""
