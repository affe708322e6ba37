"""What must hold for every play that we ship."""

from pathlib import Path

import yaml

PLAYBOOKS = Path(__file__).parents[2] / "playbooks"


def test_no_setting_of_the_users_can_choose_another_strategy():
    """With free, a host could pass the plan's barrier; with Mitogen, a change would die with the controller."""
    files = [*PLAYBOOKS.glob("*.yml"), *PLAYBOOKS.glob("plays/*.yml")]
    plays = [play for path in files for play in yaml.safe_load(path.read_text()) if "hosts" in play]
    assert {play.get("strategy") for play in plays} == {"ansible.builtin.linear"}
