from . import policies, profiles, providers, roles, simulation

__all__ = ["policies", "profiles", "providers", "roles", "simulation"]
