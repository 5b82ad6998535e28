data "aws_iam_policy_document" "trust" {
  for_each = toset(["eks", "ec2"])

  statement {
    actions = ["sts:AssumeRole"]
    principals {
      type        = "Service"
      identifiers = ["${each.key}.amazonaws.com"]
    }
  }
}

resource "aws_iam_role" "cluster" {
  name_prefix        = "${var.prefix}-cluster-"
  assume_role_policy = data.aws_iam_policy_document.trust["eks"].json
}

resource "aws_iam_role_policy_attachment" "cluster" {
  role       = aws_iam_role.cluster.name
  policy_arn = "arn:aws:iam::aws:policy/AmazonEKSClusterPolicy"
}

resource "aws_kms_key" "secrets" {
  deletion_window_in_days = 7
}

resource "aws_kms_alias" "secrets" {
  name          = "alias/eks/${local.cluster}"
  target_key_id = aws_kms_key.secrets.key_id
}

resource "aws_cloudwatch_log_group" "cluster" {
  name = "/aws/eks/${local.cluster}/cluster"
}

resource "aws_security_group" "cluster" {
  name_prefix = "${var.prefix}-cluster-"
  vpc_id      = aws_vpc.main.id
}

resource "aws_security_group" "nodes" {
  name_prefix = "${var.prefix}-nodes-"
  vpc_id      = aws_vpc.main.id
  tags        = { "kubernetes.io/cluster/${local.cluster}" = "owned" }
}

resource "aws_security_group_rule" "api_from_nodes" {
  type                     = "ingress"
  protocol                 = "tcp"
  from_port                = 443
  to_port                  = 443
  security_group_id        = aws_security_group.cluster.id
  source_security_group_id = aws_security_group.nodes.id
}

resource "aws_security_group_rule" "kubelet_from_cluster" {
  type                     = "ingress"
  protocol                 = "tcp"
  from_port                = 10250
  to_port                  = 10250
  security_group_id        = aws_security_group.nodes.id
  source_security_group_id = aws_security_group.cluster.id
}

resource "aws_eks_cluster" "main" {
  name                      = local.cluster
  role_arn                  = aws_iam_role.cluster.arn
  enabled_cluster_log_types = ["api"]

  access_config {
    authentication_mode                         = "API_AND_CONFIG_MAP"
    bootstrap_cluster_creator_admin_permissions = false
  }

  vpc_config {
    subnet_ids         = local.private_subnet_ids
    security_group_ids = [aws_security_group.cluster.id]
  }

  encryption_config {
    resources = ["secrets"]
    provider {
      key_arn = aws_kms_key.secrets.arn
    }
  }

  # The cluster stands on the whole network, so a refused delete leaves all of it.
  depends_on = [
    aws_cloudwatch_log_group.cluster,
    aws_iam_role_policy_attachment.cluster,
    aws_security_group_rule.api_from_nodes,
    aws_security_group_rule.kubelet_from_cluster,
    aws_default_network_acl.main,
    aws_default_route_table.main,
    aws_default_security_group.main,
    aws_route.through_nat,
    aws_route.to_the_internet,
    aws_route_table_association.private,
    aws_route_table_association.public,
    aws_vpc_dhcp_options_association.main,
    aws_vpc_endpoint.s3,
    aws_vpc_endpoint.sts,
  ]
}

data "aws_caller_identity" "pipeline" {}

data "aws_iam_session_context" "pipeline" {
  arn = data.aws_caller_identity.pipeline.arn
}

resource "aws_eks_access_entry" "pipeline" {
  cluster_name  = aws_eks_cluster.main.name
  principal_arn = data.aws_iam_session_context.pipeline.issuer_arn
}

resource "aws_eks_access_policy_association" "pipeline" {
  cluster_name  = aws_eks_cluster.main.name
  principal_arn = aws_eks_access_entry.pipeline.principal_arn
  policy_arn    = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy"

  access_scope {
    type = "cluster"
  }
}

resource "aws_iam_openid_connect_provider" "main" {
  url            = aws_eks_cluster.main.identity[0].oidc[0].issuer
  client_id_list = ["sts.amazonaws.com"]
}

data "aws_iam_policy_document" "trust_pods" {
  statement {
    actions = ["sts:AssumeRoleWithWebIdentity"]
    principals {
      type        = "Federated"
      identifiers = [aws_iam_openid_connect_provider.main.arn]
    }
  }
}

resource "aws_iam_role" "base_nodes" {
  name_prefix        = "${var.prefix}-base-"
  assume_role_policy = data.aws_iam_policy_document.trust["ec2"].json
}

resource "aws_iam_role_policy_attachment" "base_nodes" {
  role       = aws_iam_role.base_nodes.name
  policy_arn = "arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy"
}

resource "aws_launch_template" "base_nodes" {
  name_prefix            = "${var.prefix}-base-"
  vpc_security_group_ids = [aws_security_group.nodes.id]
}

resource "aws_eks_node_group" "base" {
  cluster_name           = aws_eks_cluster.main.name
  node_group_name_prefix = "${var.prefix}-base-"
  node_role_arn          = aws_iam_role.base_nodes.arn
  subnet_ids             = local.private_subnet_ids

  launch_template {
    id      = aws_launch_template.base_nodes.id
    version = aws_launch_template.base_nodes.latest_version
  }

  scaling_config {
    min_size     = 1
    desired_size = 2
    max_size     = 2
  }

  depends_on = [aws_iam_role_policy_attachment.base_nodes]
}
