"""Keeping the record in step with what was seen and decided."""
