"""The one way to AWS."""
