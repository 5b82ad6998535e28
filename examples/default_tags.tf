# Marks all that this root makes as disposable. Use it only in a root that holds nothing else.
variable "run_id" {
  description = "The CI run's id, from TF_VAR_run_id."
  type        = string
}

provider "aws" {
  default_tags {
    tags = {
      # Written out: a reference to the cluster would be a cycle.
      "eks-teardown:cluster" = "aws-test-dev-eks"
      "eks-teardown:run"     = var.run_id
    }
  }

  # Or an apply would remove a hold and its reason.
  ignore_tags {
    keys = ["eks-teardown:hold", "eks-teardown:hold-reason"]
  }
}
