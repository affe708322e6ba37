"""The run as a whole: its state, the fleet's plan and order, and the day-2 playbooks."""
