"""Clears the EKS cluster that a failed CI run leaked."""
