resource "aws_sqs_queue" "interruptions" {
  name                      = "${var.prefix}-interruptions"
  message_retention_seconds = 300
}

resource "aws_sqs_queue_policy" "interruptions" {
  queue_url = aws_sqs_queue.interruptions.url
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { Service = "events.amazonaws.com" }
      Action    = "sqs:SendMessage"
      Resource  = aws_sqs_queue.interruptions.arn
    }]
  })
}

resource "aws_cloudwatch_event_rule" "interruptions" {
  for_each = toset(["ec2", "health"])

  name          = "${var.prefix}-${each.key}"
  event_pattern = jsonencode({ source = ["aws.${each.key}"] })
}

resource "aws_cloudwatch_event_target" "interruptions" {
  for_each = aws_cloudwatch_event_rule.interruptions

  rule = each.value.name
  arn  = aws_sqs_queue.interruptions.arn
}

resource "aws_iam_role" "karpenter" {
  name               = "${var.prefix}-karpenter"
  assume_role_policy = data.aws_iam_policy_document.trust_pods.json
}

resource "aws_iam_policy" "karpenter" {
  name = "${var.prefix}-karpenter"
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sqs:ReceiveMessage", Resource = aws_sqs_queue.interruptions.arn }]
  })
}

resource "aws_iam_role_policy_attachment" "karpenter" {
  role       = aws_iam_role.karpenter.name
  policy_arn = aws_iam_policy.karpenter.arn
}

# No node runs with this role: only its access entry ties it to the cluster.
resource "aws_iam_role" "karpenter_nodes" {
  name               = "${var.prefix}-karpenter-nodes"
  assume_role_policy = data.aws_iam_policy_document.trust["ec2"].json
}

resource "aws_iam_instance_profile" "karpenter_nodes" {
  name = "${var.prefix}-karpenter-nodes"
  role = aws_iam_role.karpenter_nodes.name
}

resource "aws_eks_access_entry" "karpenter_nodes" {
  cluster_name  = aws_eks_cluster.main.name
  principal_arn = aws_iam_role.karpenter_nodes.arn
  type          = "EC2_LINUX"
}
