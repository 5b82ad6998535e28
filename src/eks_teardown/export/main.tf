# Written by `eks-teardown export`, and never overwritten. To change the stack, edit teardown.toml,
# export to this folder again, and apply. Your backend can go in a file beside this one.

terraform {
  required_version = ">= 1.5"
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "~> 6.0" # the first in which a resource names its own region
    }
  }
}

provider "aws" {
  region = local.regions[0]
}

data "aws_caller_identity" "this" {}

data "aws_partition" "this" {}

locals {
  template      = "${path.module}/template.json"
  exported      = jsondecode(file(local.template))
  regions       = local.exported.Metadata.EksTeardown.Regions
  bundle        = local.exported.Parameters.BundleKey.Default
  bucket_prefix = "eks-teardown-code-${data.aws_caller_identity.this.account_id}"
}

# Lambda takes code only from a bucket in its own region.
resource "aws_s3_bucket" "code" {
  for_each      = toset(local.regions)
  region        = each.key
  bucket        = "${local.bucket_prefix}-${each.key}"
  force_destroy = true
}

resource "aws_s3_object" "bundle" {
  for_each = toset(local.regions)
  region   = each.key
  bucket   = aws_s3_bucket.code[each.key].id
  key      = local.bundle
  source   = "${path.module}/${local.bundle}"

  # An update that fails rolls back to the last bundle, so that one goes only afterwards.
  lifecycle {
    create_before_destroy = true
  }
}

# The template is too big to send as a body.
resource "aws_s3_object" "template" {
  for_each = toset(local.regions)
  region   = each.key
  bucket   = aws_s3_bucket.code[each.key].id
  key      = "template-${substr(filesha256(local.template), 0, 16)}.json"
  source   = local.template
}

resource "aws_cloudformation_stack" "this" {
  for_each     = toset(local.regions)
  region       = each.key
  name         = "eks-teardown"
  capabilities = ["CAPABILITY_IAM"]
  template_url = "https://s3.${each.key}.${data.aws_partition.this.dns_suffix}/${aws_s3_bucket.code[each.key].id}/${aws_s3_object.template[each.key].key}"

  # Terraform reads these back, so after a rollback the next plan offers the update again.
  parameters = {
    BundleBucketPrefix = local.bucket_prefix
    BundleKey          = aws_s3_object.bundle[each.key].key
  }
}

output "stacks" {
  description = "The outputs of each region's stack, such as StateMachineArn and WebhookUrl."
  value       = { for region, stack in aws_cloudformation_stack.this : region => stack.outputs }
}
