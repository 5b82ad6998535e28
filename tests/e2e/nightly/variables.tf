variable "region" {
  type    = string
  default = "us-east-1"
}

variable "prefix" {
  description = "Same on every run, which is why one leak blocks all later runs."
  type        = string
  default     = "aws-test-dev"
}

variable "run_id" {
  description = "The CI run's id. Without it, the stack has none of eks-teardown's tags."
  type        = string
  default     = null
}

variable "enable_vpc_cni" {
  description = "Whether to manage the vpc-cni add-on."
  type        = bool
  default     = false
}
