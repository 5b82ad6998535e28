"""`terraform destroy`, with what we do before, between and after its attempts."""
