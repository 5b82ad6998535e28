from . import access, attachments, authenticator, clusters, fargate, nodegroups

__all__ = ["access", "attachments", "authenticator", "clusters", "fargate", "nodegroups"]
