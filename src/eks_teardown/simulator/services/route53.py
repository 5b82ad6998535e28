"""Hosted zones and their records. They have no region, and the tag index lists them in us-east-1."""

from typing import Any

from ..cloud import Json, Region, Thing
from ..deleting import removes
from ..errors import AwsError
from .registry import answers, drop_tags, tag_dict, tag_list

route53 = answers("route53")
ZONE, HOME = "route53:hostedzone", "us-east-1"
NAME_SERVER = "ns-1.awsdns.invalid."
LARGEST_PAGE, MOST_VALUES, MOST_CHARACTERS = 300, 1000, 32000


def _get(aws: Region, id: str) -> Thing:
    if zone := aws.cloud.region(HOME).find(ZONE, id.rpartition("/")[2]):
        return zone
    raise AwsError("NoSuchHostedZone", f"No hosted zone found with ID: {id}", 404)


def _absolute(name: str) -> str:
    return name.lower().replace("*", "\\052").removesuffix(".") + "."


def _key(record: Json) -> str:
    return f"{_absolute(record['Name'])} {record['Type']} {record.get('SetIdentifier', '')}"


def _is_built_in(zone: Thing, record: Json) -> bool:
    return record["Type"] in ("NS", "SOA") and record["Name"] == zone.data["Name"]


def _show(zone: Thing) -> Json:
    return {**zone.data, "ResourceRecordSetCount": len(zone.notes["records"])}


def _change(aws: Region) -> Json:
    return {
        "ChangeInfo": {"Id": f"/change/C{aws.cloud.hex(12)}", "Status": "INSYNC", "SubmittedAt": aws.now()}
    }


def _refuse_namesake(aws: Region, name: str, vpc: Json) -> None:
    if any(vpc in zone.notes["vpcs"] for zone in aws.cloud.region(HOME).all(ZONE, Name=name)):
        raise AwsError("ConflictingDomainExists", f"{vpc['VPCId']} already has a hosted zone named {name}")


@route53
def create_hosted_zone(aws: Region, params: Json) -> Json:
    id, name, vpc = f"Z{aws.cloud.hex(13).upper()}", _absolute(params["Name"]), params.get("VPC")
    if vpc:
        _refuse_namesake(aws, name, vpc)
    data = {"Id": f"/hostedzone/{id}", "Name": name, "CallerReference": params["CallerReference"]}
    data["Config"] = {**params.get("HostedZoneConfig", {}), "PrivateZone": bool(vpc)}
    own = [
        {"Name": name, "Type": type, "TTL": 900, "ResourceRecords": [{"Value": NAME_SERVER}]}
        for type in ("NS", "SOA")
    ]
    notes = {"vpcs": [vpc] if vpc else [], "records": {_key(record): record for record in own}}
    zone = aws.cloud.region(HOME).add(ZONE, id, f"arn:aws:route53:::hostedzone/{id}", data, {}, **notes)
    servers = {"DelegationSet": {"NameServers": [NAME_SERVER]}}
    return {"HostedZone": _show(zone), "VPC": vpc, "Location": data["Id"], **servers, **_change(aws)}


@route53
def associate_vpc_with_hosted_zone(aws: Region, params: Json) -> Json:
    """The association outlasts the VPC, which AWS deletes without asking about zones."""
    zone = _get(aws, params["HostedZoneId"])
    _refuse_namesake(aws, zone.data["Name"], params["VPC"])
    zone.notes["vpcs"].append(params["VPC"])
    return _change(aws)


@route53
def get_hosted_zone(aws: Region, params: Json) -> Json:
    zone = _get(aws, params["Id"])
    servers = None if zone.notes["vpcs"] else {"NameServers": [NAME_SERVER]}
    return {"HostedZone": _show(zone), "VPCs": zone.notes["vpcs"] or None, "DelegationSet": servers}


@route53
def get_change(aws: Region, _params: Json) -> Json:
    return _change(aws)


@route53
def list_tags_for_resource(aws: Region, params: Json) -> Json:
    return {"ResourceTagSet": {**params, "Tags": tag_list(_get(aws, params["ResourceId"]).tags)}}


@route53
def change_tags_for_resource(aws: Region, params: Json) -> None:
    tags = _get(aws, params["ResourceId"]).tags
    tags.update(tag_dict(params.get("AddTags")))
    drop_tags(tags, params.get("RemoveTagKeys", []))


@route53
def list_resource_record_sets(aws: Region, params: Json) -> Json:
    records, size = _get(aws, params["HostedZoneId"]).notes["records"], LARGEST_PAGE
    size = min(int(params.get("MaxItems", size)), size)
    start = {field: params.get(f"StartRecord{field}", "") for field in ("Name", "Type")}
    first = _key({**start, "SetIdentifier": params.get("StartRecordIdentifier", "")}) if start["Name"] else ""
    rows = [records[key] for key in sorted(records) if key >= first]
    page = {"ResourceRecordSets": rows[:size], "IsTruncated": len(rows) > size, "MaxItems": str(size)}
    for row in rows[size : size + 1]:
        page |= {"NextRecordName": row["Name"], "NextRecordType": row["Type"]}
        page["NextRecordIdentifier"] = row.get("SetIdentifier")
    return page


@route53
def change_resource_record_sets(aws: Region, params: Json) -> Json:
    """All of a batch or none. A delete must give the record exactly as it is."""
    zone, changes = _get(aws, params["HostedZoneId"]), params["ChangeBatch"]["Changes"]
    values = [one["Value"] for c in changes for one in c["ResourceRecordSet"].get("ResourceRecords", ())]
    if not changes or len(values) > MOST_VALUES or sum(map(len, values)) > MOST_CHARACTERS:
        raise AwsError("InvalidChangeBatch", "The batch is empty, or exceeds a limit.")
    records = dict(zone.notes["records"])
    for change in changes:
        record = {**change["ResourceRecordSet"], "Name": _absolute(change["ResourceRecordSet"]["Name"])}
        key = _key(record)
        if change["Action"] == "CREATE" and key in records:
            raise AwsError("InvalidChangeBatch", f"Tried to create {key}but it already exists")
        if change["Action"] != "DELETE":
            records[key] = record
        elif _is_built_in(zone, record) or records.pop(key, None) != record:
            raise AwsError("InvalidChangeBatch", f"Tried to delete {key}but it is needed, or was not found")
    zone.notes["records"] = records
    return _change(aws)


@route53
def delete_hosted_zone(aws: Region, params: Json) -> Json:
    zone = _get(aws, params["Id"])
    if not all(_is_built_in(zone, record) for record in zone.notes["records"].values()):
        raise AwsError("HostedZoneNotEmpty", "The hosted zone contains non-required resource record sets.")
    aws.cloud.region(HOME).remove(zone)
    return _change(aws)


@removes(ZONE)
def _remove(client: Any, zone: Thing) -> None:
    for record in list(zone.notes["records"].values()):
        if not _is_built_in(zone, record):
            batch = {"Changes": [{"Action": "DELETE", "ResourceRecordSet": record}]}
            client.change_resource_record_sets(HostedZoneId=zone.id, ChangeBatch=batch)
    client.delete_hosted_zone(Id=zone.id)
