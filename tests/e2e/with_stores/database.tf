locals {
  database = "${var.prefix}-db"
}

resource "aws_kms_key" "database" {
  deletion_window_in_days = 7
}

resource "aws_kms_alias" "database" {
  name          = "alias/${local.database}"
  target_key_id = aws_kms_key.database.key_id
}

resource "aws_db_subnet_group" "main" {
  name_prefix = "${local.database}-"
  subnet_ids  = local.private_subnet_ids
}

resource "aws_db_parameter_group" "main" {
  name_prefix = "${local.database}-"
  family      = "postgres15"
}

resource "aws_cloudwatch_log_group" "database" {
  name = "/aws/rds/instance/${local.database}/postgresql"
}

resource "aws_security_group" "database" {
  name_prefix = "${local.database}-"
  vpc_id      = aws_vpc.main.id
}

# While the database stays, these rules would keep the cluster's and the nodes' groups too.
resource "aws_security_group_rule" "database_clients" {
  for_each = { cluster = aws_security_group.cluster.id, nodes = aws_security_group.nodes.id }

  type                     = "ingress"
  protocol                 = "tcp"
  from_port                = 5432
  to_port                  = 5432
  security_group_id        = aws_security_group.database.id
  source_security_group_id = each.value
}

resource "aws_db_instance" "main" {
  identifier                      = local.database
  engine                          = "postgres"
  engine_version                  = "15"
  instance_class                  = "db.t3.large"
  allocated_storage               = 50
  username                        = "app"
  password                        = "simulated"
  storage_encrypted               = true
  kms_key_id                      = aws_kms_key.database.arn
  db_subnet_group_name            = aws_db_subnet_group.main.name
  parameter_group_name            = aws_db_parameter_group.main.name
  vpc_security_group_ids          = [aws_security_group.database.id]
  enabled_cloudwatch_logs_exports = ["postgresql"]
  backup_retention_period         = 7
  skip_final_snapshot             = true

  depends_on = [aws_cloudwatch_log_group.database]
}
