"""Resource groups. A group is a saved query, so its members outlive it."""

from ..cloud import Json, Region, Thing
from ..deleting import removed_by
from ..errors import AwsError
from .registry import answers, drop_tags, pick

groups = answers("resource-groups")
GROUP = "resource-groups:group"
removed_by(GROUP, "delete_group", "Group")


def _get(aws: Region, params: Json) -> Thing:
    name = (params.get("Group") or params.get("GroupName") or params["Arn"]).rpartition("/")[2]
    if group := aws.find(GROUP, name):
        return group
    raise AwsError("NotFoundException", f"Cannot find group {name}.", 404)


@groups
def create_group(aws: Region, params: Json) -> Json:
    name = params["Name"]
    if aws.find(GROUP, name):
        raise AwsError("BadRequestException", "Cannot create group: group already exists")
    arn = aws.arn("resource-groups", f"group/{name}")
    data = {"GroupArn": arn, **pick(params, "Name", "Description")}
    aws.add(GROUP, name, arn, data, params.get("Tags", {})).memory["query"] = params.get("ResourceQuery")
    return {"Group": data}


@groups
def get_group(aws: Region, params: Json) -> Json:
    return {"Group": _get(aws, params).data}


@groups
def get_group_query(aws: Region, params: Json) -> Json:
    group = _get(aws, params)
    return {"GroupQuery": {"GroupName": group.id, "ResourceQuery": group.memory["query"]}}


@groups
def get_group_configuration(aws: Region, params: Json) -> Json:
    _get(aws, params)
    raise AwsError("BadRequestException", "The group has a query, and no configuration.")


@groups
def get_tags(aws: Region, params: Json) -> Json:
    group = _get(aws, params)
    return {"Arn": group.arn, "Tags": group.tags}


@answers("resource-groups", "tag", "untag")
def change_tags(aws: Region, params: Json) -> None:
    tags = _get(aws, params).tags
    tags.update(params.get("Tags", {}))
    drop_tags(tags, params.get("Keys", []))


@groups
def delete_group(aws: Region, params: Json) -> Json:
    group = _get(aws, params)
    aws.remove(group)
    return {"Group": group.data}
