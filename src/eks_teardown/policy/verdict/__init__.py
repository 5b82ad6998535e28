"""How a plan is told: its outcome, its reasons and the next command."""
