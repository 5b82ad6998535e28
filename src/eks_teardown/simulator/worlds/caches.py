"""The run's caches and search domains, on its subnets, key and node group's security group."""

from typing import Any

from ..services import elasticache, opensearch
from ..services.registry import tag_list
from .run import Run


def _create(run: Run, kind: elasticache.Kind, name: str, **params: Any) -> str:
    with run.owning():
        create = getattr(run.client("elasticache"), f"create_{kind.stem}")
        create(**{kind.id_field: name}, Tags=tag_list(run.tags), **params)
    return run.manage(kind.name, name)


def cache_subnet_group(run: Run, name: str | None = None) -> str:
    params = {"CacheSubnetGroupDescription": "Caches", "SubnetIds": run.subnet_ids}
    return _create(run, elasticache.SUBNET_GROUP, name or f"{run.prefix}-cache", **params)


def cache_parameter_group(run: Run, name: str | None = None) -> str:
    params = {"CacheParameterGroupFamily": "redis7", "Description": "Caches"}
    return _create(run, elasticache.PARAMETER_GROUP, name or f"{run.prefix}-cache", **params)


def _footing(run: Run, name: str) -> dict[str, Any]:
    return {
        "CacheNodeType": "cache.t4g.small",
        "CacheSubnetGroupName": cache_subnet_group(run, name),
        "SecurityGroupIds": [run.node_security_group_id],
    }


def replication_group(run: Run, name: str | None = None, *, parameter_group: bool = True) -> str:
    """Its subnet group and parameter group have its name, and its members are NAME-001 and NAME-002."""
    name = name or f"{run.prefix}-cache"
    return _create(
        run,
        elasticache.GROUP,
        name,
        **_footing(run, name),
        CacheParameterGroupName=cache_parameter_group(run, name) if parameter_group else None,
        ReplicationGroupDescription=name,
        Engine="redis",
        NumCacheClusters=2,
        AtRestEncryptionEnabled=True,
        KmsKeyId=run.key_arn,
    )


def cache_cluster(run: Run, name: str | None = None) -> str:
    name = name or f"{run.prefix}-memcached"
    return _create(run, elasticache.CLUSTER, name, **_footing(run, name), Engine="memcached", NumCacheNodes=2)


def search_domain(run: Run, name: str | None = None) -> str:
    name = name or f"{run.prefix}-search"
    with run.owning():
        run.client("opensearch").create_domain(
            DomainName=name,
            ClusterConfig={"InstanceType": "t3.small.search", "InstanceCount": 2},
            EBSOptions={"EBSEnabled": True, "VolumeSize": 10},
            VPCOptions={"SubnetIds": run.subnet_ids, "SecurityGroupIds": [run.node_security_group_id]},
            EncryptionAtRestOptions={"Enabled": True, "KmsKeyId": run.key_arn},
            TagList=tag_list(run.tags),
        )
    return run.manage(opensearch.DOMAIN, name)
