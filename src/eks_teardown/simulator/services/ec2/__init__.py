"""EC2: the network, and what runs in it."""
