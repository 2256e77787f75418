from tests.support.fixtures import module_stack, rig, rig_team

__all__ = ["module_stack", "rig", "rig_team"]
