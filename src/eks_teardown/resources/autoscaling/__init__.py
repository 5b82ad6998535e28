"""Scaling groups, and what stops one from going."""
