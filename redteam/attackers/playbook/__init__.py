"""Tactics around an unchanged goal, which need no attacker model."""
