"""Storing a report, and telling people and programs of it."""
