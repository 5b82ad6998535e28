"""The last step of an execution: its report, and its lease."""
