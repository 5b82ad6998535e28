"""CloudTrail's event history. A record is kept as the call that it was, and written out when looked up."""
