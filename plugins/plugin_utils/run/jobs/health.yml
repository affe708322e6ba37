---
description: For C(health.yml).
options:
  gpu_health_action:
    description: >-
      C(report) changes nothing. C(quarantine) closes sick nodes to new pods. C(repair) also drains them, resets or
      reboots, and opens them once they are proven.
    type: str
    choices: [report, quarantine, repair]
    default: report
  gpu_health_max_sick_percent:
    description: >-
      If more than this share of the cluster's GPU nodes looks sick, no further one is closed and the run fails. One
      node may always be closed.
    type: int
    default: 25
