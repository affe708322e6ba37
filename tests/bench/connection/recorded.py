"""An Ansible connection that runs nothing. Each module call gets the host's answer from a file."""

import os
from pathlib import Path

from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.connection import ConnectionBase

DOCUMENTATION = """
name: recorded
short_description: Answer from a file
description: A host that has no file in RECORDED_ANSWERS is unreachable.
author: gpufleet.k8s maintainers
extends_documentation_fragment: [connection_pipelining]
"""


class Connection(ConnectionBase):
    transport = "recorded"
    has_pipelining = True

    def _connect(self):
        return self

    def exec_command(self, cmd, in_data=None, sudoable=True):
        answer = Path(os.environ["RECORDED_ANSWERS"], self._play_context.remote_addr)
        if not answer.exists():
            raise AnsibleConnectionFailure("No route to host")
        return 0, answer.read_bytes(), b""

    def put_file(self, in_path, out_path):
        raise AnsibleConnectionFailure("A recorded host has no files.")

    fetch_file = put_file

    def close(self):
        pass
