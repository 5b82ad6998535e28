# Each way in which a root's resource gets the mark, or fails to, beside some that hold data.
# Endpoint and credentials come from the environment (AWS_ENDPOINT_URL and friends).
terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

resource "terraform_data" "late" {
  input = "aws-test-ci"
}

provider "aws" {
  region              = "us-east-1"
  allowed_account_ids = ["123456789012"]
  default_tags {
    tags = { "eks-teardown:cluster" = "aws-test-ci" }
  }
}

provider "aws" {
  alias               = "bare"
  region              = "us-east-1"
  allowed_account_ids = ["123456789012"]
}

provider "aws" {
  alias               = "late"
  region              = "us-east-1"
  allowed_account_ids = ["123456789012"]
  default_tags {
    tags = { "eks-teardown:cluster" = terraform_data.late.output }
  }
}

resource "aws_cloudwatch_log_group" "marked" {}

resource "aws_cloudwatch_log_group" "marked_late" {
  provider = aws.late
}

resource "aws_cloudwatch_log_group" "named_late" {
  tags = { Name = terraform_data.late.output }
}

resource "aws_cloudwatch_log_group" "untagged" {
  provider = aws.bare
}

resource "aws_cloudwatch_log_group" "anothers" {
  tags = { "eks-teardown:cluster" = sensitive("never-shown") }
}

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_route_table" "untagged" {
  provider = aws.bare
  vpc_id   = aws_vpc.main.id
}

resource "aws_s3_bucket" "results" {
  bucket = "aws-test-ci-results"
}

resource "aws_s3_object" "seed" {
  bucket  = aws_s3_bucket.results.bucket
  key     = "seed"
  content = "never-shown"
}

resource "aws_secretsmanager_secret" "token" {
  name = "aws-test-ci-token"
}

resource "aws_iam_group" "testers" {
  name = "testers"
}
