"""RDS: databases, their groups and their snapshots."""
