"""Splits as data: making them, reading those of other tools, balancing groups, and the audit."""
