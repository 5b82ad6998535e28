"""Repositories. moto holds their images and policies; here are their names, tags and times."""

from typing import Any

from .. import moto_services
from ..cloud import ACCOUNT, Json, Region, Thing
from ..deleting import removes
from ..errors import AwsError
from .registry import amends, drop_tags, tag_dict, tag_list

ecr = amends("ecr")
REPOSITORY = "ecr:repository"


def _repository(aws: Region, name: str) -> Thing:
    if repository := aws.find(REPOSITORY, name.split(":repository/")[-1]):
        return repository
    raise AwsError("RepositoryNotFoundException", f"The repository with name '{name}' does not exist")


def _images(repository: Thing) -> list[Any]:
    return list(moto_services.backend("ecr", repository.region).repositories[repository.id].images)


@ecr
def create_repository(aws: Region, params: Json) -> Json:
    name, backend = params["repositoryName"], moto_services.backend("ecr", aws.name)
    if aws.find(REPOSITORY, name):
        raise AwsError("RepositoryAlreadyExistsException", f"The repository '{name}' already exists")
    settings = {
        "encryptionConfiguration": params.get("encryptionConfiguration") or {"encryptionType": "AES256"},
        "imageScanningConfiguration": params.get("imageScanningConfiguration") or {"scanOnPush": False},
        "imageTagMutability": params.get("imageTagMutability", "MUTABLE"),
    }
    held = backend.create_repository(name, ACCOUNT, *settings.values(), [])
    data = {"repositoryName": name, "repositoryArn": held.arn, "repositoryUri": held.uri, **settings}
    data |= {"registryId": ACCOUNT, "createdAt": aws.now()}
    repository = aws.add(REPOSITORY, name, held.arn, data, tag_dict(params.get("tags")))
    repository.contents = lambda: {"images": len(held.images)}
    repository.when_gone.append(lambda: backend.delete_repository(name, force=True))
    return {"repository": data}


@ecr
def describe_repositories(aws: Region, params: Json) -> Json:
    named = [_repository(aws, name) for name in params.get("repositoryNames", [])]
    return {"repositories": [repository.data for repository in named or aws.all(REPOSITORY)]}


@ecr
def describe_images(aws: Region, params: Json) -> Json:
    details = [
        {"imageDigest": image.get_image_digest(), "imageSizeInBytes": image.get_image_size_in_bytes()}
        for image in _images(_repository(aws, params["repositoryName"]))
    ]
    return {"imageDetails": details}


@ecr
def list_tags_for_resource(aws: Region, params: Json) -> Json:
    return {"tags": tag_list(_repository(aws, params["resourceArn"]).tags)}


@amends("ecr", "tag_resource", "untag_resource")
def change_tags(aws: Region, params: Json) -> None:
    tags = _repository(aws, params["resourceArn"]).tags
    tags.update(tag_dict(params.get("tags")))
    drop_tags(tags, params.get("tagKeys", []))


@ecr
def delete_repository(aws: Region, params: Json) -> Json:
    repository = _repository(aws, params["repositoryName"])
    if _images(repository) and not params.get("force"):
        raise AwsError("RepositoryNotEmptyException", f"The repository '{repository.id}' still has images")
    aws.remove(repository)
    return {"repository": repository.data}


@removes(REPOSITORY)
def _remove(client: Any, repository: Thing) -> None:
    client.delete_repository(repositoryName=repository.id, force=True)
