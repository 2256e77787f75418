from tests.support.fixtures import http, module_stack, rig, rig_database, rig_team, rig_wire, wire

__all__ = ["http", "module_stack", "rig", "rig_database", "rig_team", "rig_wire", "wire"]
