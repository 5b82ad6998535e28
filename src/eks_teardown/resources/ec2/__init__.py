"""EC2's kinds."""
