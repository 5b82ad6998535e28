"""The stack as plain files: a CloudFormation template, the bundle, and Terraform that deploys both."""
