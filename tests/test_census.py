"""The census's own judging, on a few of its roots."""

import pytest

from benchmarks.census import ROOTS, Score, score, types_of
from tests.every_kind import OPT_INS


def test_every_type_of_every_root_is_built_or_goes_with_a_parent():
    assert len(ROOTS) == 30
    for root in ROOTS.values():
        assert set(root["fixed"].split()) <= types_of(root)


@pytest.mark.parametrize("types", ["vpc msk_cluster", "vpc s3_bucket_policy"])
def test_an_unknown_type_or_an_attachment_with_no_parent_is_an_error(types):
    with pytest.raises(ValueError, match=types.split()[1]):
        types_of({"types": types})


def test_a_root_with_stores_is_cleared_whole_only_with_the_opt_ins():
    root = ROOTS["camunda-single-region"]

    assert score(root, OPT_INS) == Score([], "", is_look_alike_untouched=True)
    kept = score(root, {})
    assert ("opensearch:domain" in kept.left, "AlreadyExists" in kept.collision) == (True, True)


def test_what_we_do_not_delete_counts_against_us():
    kept = score(ROOTS["gitpod-single-cluster"], OPT_INS)

    assert {"iam:user", "route53:hostedzone"} <= set(kept.left)
    assert (kept.collision, kept.is_look_alike_untouched) == ("CreateUser: EntityAlreadyExists", True)
