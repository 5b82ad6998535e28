"""The named rules, as tables. docs/safety.md lists them."""
