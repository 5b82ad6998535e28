"""The function for each stage that can follow admit."""

from eks_teardown.stages.cursor import Stage
from eks_teardown.stages.delete import delete_cluster, delete_nodegroups, sweep
from eks_teardown.stages.notice import send_notice
from eks_teardown.stages.verify import verify
from eks_teardown.stages.wait import look_again

STAGES = {
    Stage.NODEGROUPS: delete_nodegroups,
    Stage.CLUSTER: delete_cluster,
    Stage.SWEEP: sweep,
    Stage.VERIFY: verify,
    Stage.NOTICE: send_notice,
    Stage.WAIT: look_again,
}
