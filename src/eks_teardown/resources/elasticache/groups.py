"""The subnet groups and parameter groups that caches stand in. They hold no data."""

from collections.abc import Iterable

from eks_teardown.model import Resource, ids_among
from eks_teardown.resources import names
from eks_teardown.resources.elasticache import base
from eks_teardown.resources.kind import Grant, Item, TerraformType, ref_if, refs
from eks_teardown.resources.lookup import Lookup


class _Group(base.ElastiCacheKind):
    def named_by_others(self, reader: Lookup) -> Iterable[str]:
        used = (one for cache in reader.of(base.CACHE_CLUSTER) for one in cache.uses)
        return (name for name in ids_among(self.name, used) if name.partition(".")[0] != "default")


class CacheSubnetGroup(_Group):
    name = base.SUBNET_GROUP
    label = "cache subnet group"
    noun, id_field = "CacheSubnetGroup", "CacheSubnetGroupName"
    terraform = (TerraformType("aws_elasticache_subnet_group", plan_name="name"),)
    cloudformation = ("AWS::ElastiCache::SubnetGroup",)
    created_by = ("CreateCacheSubnetGroup",)
    busy = ("CacheSubnetGroupInUse",)
    not_found = ("CacheSubnetGroupNotFoundFault",)
    reads = ("elasticache:DescribeCacheSubnetGroups", *base.TAG_READS)
    grants = (Grant(("elasticache:DeleteCacheSubnetGroup",), ("elasticache:subnetgroup:*",)),)
    stack_actions = grants[0].actions

    def describe(self, reader: Lookup, name: str, item: Item) -> Resource:
        return self.resource(
            reader,
            name,
            self.tags(reader, name),
            vpc=ref_if(names.VPC, item.get("VpcId")),
            uses=refs(names.SUBNET, *(subnet["SubnetIdentifier"] for subnet in item.get("Subnets", ()))),
        )


class CacheParameterGroup(_Group):
    name = base.PARAMETER_GROUP
    label = "cache parameter group"
    noun, id_field = "CacheParameterGroup", "CacheParameterGroupName"
    terraform = (TerraformType("aws_elasticache_parameter_group", plan_name="name"),)
    cloudformation = ("AWS::ElastiCache::ParameterGroup",)
    created_by = ("CreateCacheParameterGroup",)
    busy = ("InvalidCacheParameterGroupState",)
    not_found = ("CacheParameterGroupNotFound",)
    reads = ("elasticache:DescribeCacheParameterGroups", *base.TAG_READS)
    grants = (Grant(("elasticache:DeleteCacheParameterGroup",), ("elasticache:parametergroup:*",)),)
    stack_actions = grants[0].actions

    def describe(self, reader: Lookup, name: str, item: Item) -> Resource:
        return self.resource(reader, name, self.tags(reader, name))
