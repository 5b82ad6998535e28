"""Updates, sign-ins and a bucket's date."""

from eks_teardown.simulator import worlds


def test_an_upgrade_is_listed_and_ends(sim):
    run, eks = worlds.nightly(sim), sim.client("eks")
    worlds.upgrade(run, seconds=900)

    def seen():
        (id,) = eks.list_updates(name=run.name)["updateIds"]
        update = eks.describe_update(name=run.name, updateId=id)["update"]
        return eks.describe_cluster(name=run.name)["cluster"]["status"], update["type"], update["status"]

    assert seen() == ("UPDATING", "VersionUpdate", "InProgress")
    sim.clock.sleep(900)
    assert seen() == ("ACTIVE", "VersionUpdate", "Successful")


def test_sign_ins_are_logged_only_where_that_is_turned_on(sim):
    run = worlds.nightly(sim)

    def lines(pattern):
        found = sim.client("logs").filter_log_events(logGroupName=run.log_group, filterPattern=pattern)
        return [event["message"] for event in found["events"]]

    worlds.sign_in(run)
    assert lines("access") == []
    worlds.log_sign_ins(run)
    worlds.background_noise(run)
    worlds.sign_in(run)
    assert len(lines('"access granted"')) == 4
    assert len(lines('"access granted" -"system:node:"')) == 3
    assert len(lines('"session=dana@example.com"')) == 1


def test_only_the_first_regions_endpoint_tells_when_a_changed_bucket_was_made(sim):
    run = worlds.nightly(sim, region="eu-west-1")
    name, made = worlds.bucket(run), sim.clock.now()
    sim.clock.sleep(600)
    worlds.change_bucket(run, name)

    def date_in(region):
        return sim.client("s3", region).list_buckets()["Buckets"][0]["CreationDate"]

    assert (date_in("us-east-1"), date_in("eu-west-1")) == (made, sim.clock.now())
