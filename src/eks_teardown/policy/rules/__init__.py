"""The named rules, as tables. docs/reference.md lists them."""
