from . import access, attachments, clusters, fargate, nodegroups

__all__ = ["access", "attachments", "clusters", "fargate", "nodegroups"]
