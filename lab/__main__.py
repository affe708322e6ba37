"""The lab's command line."""

import argparse
import os
import sys
from pathlib import Path

from lab import access, conda, genuine, layout, lifecycle, mirror, real_toolkit
from lab.cache import locked
from lab.system import LabError


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m lab", description="Bare hosts with simulated GPUs.")
    commands = parser.add_subparsers(dest="command", required=True)
    up = commands.add_parser("up", help=f"start hosts (default: {' '.join(lifecycle.DEFAULT_HOSTS)})")
    up.add_argument("hosts", nargs="*", metavar="HOST")
    up.add_argument("--fresh", action="store_true", help="recreate hosts that already run")
    up.add_argument(
        "--kubernetes",
        action="append",
        default=[],
        choices=(*layout.OLD_KUBERNETES, layout.PREVIOUS_KUBERNETES),
        help="also serve this old release, and fit the hosts to run it",
    )
    down = commands.add_parser("down", help="remove hosts, or with no name the whole lab")
    down.add_argument("hosts", nargs="*", metavar="HOST")
    commands.add_parser("purge", help="remove the lab and its cache")
    execute = commands.add_parser("exec", help="run a command as root on a host")
    execute.add_argument("host", metavar="HOST")
    execute.add_argument("words", nargs=argparse.REMAINDER, metavar="CMD")
    commands.add_parser("kubectl", help="run kubectl as the cluster's administrator on cp1, or on --host HOST")
    commands.add_parser("genuine-driver", help="fetch NVIDIA's genuine installer and print its path")
    commands.add_parser("real-toolkit", help="have a running lab serve NVIDIA's own container runtime and nvidia-ctk")
    prefix = commands.add_parser("conda", help="install conda-forge packages and print their prefix")
    prefix.add_argument("name", metavar="NAME")
    prefix.add_argument("specs", nargs="+", metavar="SPEC")
    return parser


def kubectl_command(words: list[str]) -> tuple[str, list[str]]:
    """Return the host and its command line. Only a leading --host is the lab's; the rest belongs to kubectl."""
    host = "cp1"
    if len(words) > 1 and words[0] == "--host":
        host, words = words[1], words[2:]
    elif words and words[0].startswith("--host="):
        host, words = words[0].removeprefix("--host="), words[1:]
    return host, ["kubectl", "--kubeconfig=/etc/kubernetes/admin.conf", *words]


def _change(args: argparse.Namespace) -> None:
    if os.geteuid():
        raise LabError(f"`{args.command}` needs root: run it with sudo.")
    with locked(Path("/run/lock") / layout.NAME):
        if args.command == "up":
            lifecycle.up(args.hosts, fresh=args.fresh, releases=args.kubernetes)
        elif args.command == "down":
            lifecycle.down(args.hosts)
        elif args.command == "real-toolkit":
            mirror.start({"downloads-real-toolkit": real_toolkit.build()})
        else:
            lifecycle.purge()


def main(words: list[str]) -> None:
    """Run one command."""
    os.umask(0o022)
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    if words[:1] == ["kubectl"]:
        access.execute(*kubectl_command(words[1:]))
    args = _parser().parse_args(words)
    if args.command == "exec":
        if not args.words:
            raise LabError("exec needs a command after the host.")
        access.execute(args.host, args.words)
    elif args.command == "conda":
        print(conda.install(args.specs, args.name))
    elif args.command == "genuine-driver":
        print(genuine.fetch())
    else:
        _change(args)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except LabError as error:
        sys.exit(f"lab: {error}")
