"""A slice of the soak's year. It is here to share the synthesized alarms."""

import pytest

from tests.year.nights import Year, year_in

pytestmark = pytest.mark.xdist_group("cdk")


def test_of_three_bad_nights_none_costs_the_next_and_only_one_pages(deployed, tmp_path):
    with year_in(tmp_path, deployed.template, "1h", seed=0) as year:
        year.play([Year.log_group_comes_back, Year.volume_left, Year.delete_failed_until_a_person_mends_it])
        year.assert_meets_the_targets()
