"""RDS: instances, Aurora clusters, their groups and their snapshots."""
