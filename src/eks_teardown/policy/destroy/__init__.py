"""The rules by which `destroy` does no more than Terraform and its user agreed to."""
