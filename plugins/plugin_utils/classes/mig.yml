---
description: For the class C(mig). With neither of these set, a host keeps the layout that it was last given.
options:
  gpu_mig_layout:
    description: The instances of each card, such as C([3g.20gb, 4x1g.5gb]).
    type: list
    elements: str
    default: []
  gpu_mig_card_layouts:
    description: >-
      The layouts of the cards that differ, by their numbers from 0 in PCI order, such as C({1: [7g.40gb]}).
    type: dict
    default: {}
