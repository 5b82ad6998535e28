"""What tags say: our own four, and those by which EKS or a controller claims a resource."""
