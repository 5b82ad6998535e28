"""The real state machine and handlers, played against simulated AWS."""

from eks_teardown.demo.environment import neutral_environment

# moto and Powertools read their settings as they are imported: an unknown AWS_PROFILE would raise here.
with neutral_environment():
    from eks_teardown.demo.scenarios import SCENARIOS, play
    from eks_teardown.demo.simulated_stack import SimulatedDeployment
    from eks_teardown.demo.theatre import DemoFailed

__all__ = ["SCENARIOS", "DemoFailed", "SimulatedDeployment", "play"]
