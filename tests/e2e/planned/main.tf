# One of each way in which a plan gives, or does not give, a name.
terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

variable "hidden" {
  default   = "never-shown"
  sensitive = true
}

provider "aws" {
  region              = "us-east-1"
  allowed_account_ids = ["123456789012"]
}

provider "aws" {
  alias               = "far"
  region              = "eu-west-1"
  allowed_account_ids = ["123456789012"]
}

module "far" {
  for_each  = toset(["far", "here"])
  source    = "./logs"
  providers = { aws = aws.far }
  name      = each.key
}

resource "aws_cloudwatch_log_group" "here" {
  name = "here"
}

resource "aws_cloudwatch_log_group" "own_region" {
  region = "eu-west-1"
  name   = "own-region"
}

resource "aws_cloudwatch_log_group" "hidden" {
  name = var.hidden
}

resource "aws_cloudwatch_log_group" "prefixed" {
  name_prefix = "here"
}

resource "aws_cloudwatch_log_group" "late" {
  name = "${aws_cloudwatch_log_group.prefixed.name}-late"
}

import {
  to = aws_cloudwatch_log_group.imported
  id = "imported"
}

resource "aws_cloudwatch_log_group" "imported" {
  name = "imported"
}

resource "aws_security_group" "in_default_vpc" {
  name = "nodes"
}
