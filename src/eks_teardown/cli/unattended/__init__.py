"""The schedule's executions on this machine, for `reap` and `check --clear`. No person confirms them."""
