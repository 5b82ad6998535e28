"""Clears the EKS cluster that a failed CI run leaked."""

import sys

from eks_teardown.moved import MovedModules

sys.meta_path.append(MovedModules())
