# A test stack that holds data: a cluster with a database, buckets, a load balancer and Karpenter's queue.
# Endpoint and credentials come from the environment (AWS_ENDPOINT_URL and friends).
terraform {
  required_version = ">= 1.8"
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "~> 6.0"
    }
  }
}

variable "prefix" {
  type = string
}

variable "run_id" {
  type = string
}

locals {
  region  = "us-east-1"
  cluster = "${var.prefix}-eks"
}

provider "aws" {
  region                  = local.region
  skip_metadata_api_check = true
  # The simulator's account. Stops this root before it creates anything in a real one.
  allowed_account_ids = ["123456789012"]

  default_tags {
    tags = {
      "eks-teardown:cluster" = local.cluster
      "eks-teardown:run"     = var.run_id
      Environment            = "dev"
    }
  }
}
