"""Files and programs of the host. Like all code that runs on hosts, this must work on Python 3.6."""

import contextlib
import errno
import fcntl
import glob
import hashlib
import os
import shutil
import signal
import subprocess
import time
from typing import IO, Any, Dict, List, NamedTuple, Optional

Facts = Dict[str, Any]

MAX_FILE_BYTES = 1024 * 1024
BUSY = "/run/gpufleet.lock"  # whatever changes the host holds a shared lock on it
NOT_FOUND = 127
TIMED_OUT = 124
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


class HostError(Exception):
    """A failure whose text is written for the operator."""


class Result(NamedTuple):
    rc: int
    out: str
    err: str

    def tail(self, lines: int = 8) -> str:
        return "\n".join((self.out + self.err).strip().splitlines()[-lines:])


def sha256(stream: IO[bytes]) -> str:
    digest = hashlib.sha256()
    for block in iter(lambda: stream.read(1024 * 1024), b""):
        digest.update(block)
    return digest.hexdigest()


class Machine:
    """Reads the files under `root` and runs the programs on `search_path`."""

    def __init__(self, root: str = "", search_path: Optional[str] = None) -> None:
        self.root = root
        self.environment = {"LC_ALL": "C"}
        self.search_path = search_path or os.environ.get("PATH", "") + ":" + SYSTEM_PATH

    def exists(self, path: str) -> bool:
        return os.path.exists(self.root + path)

    def glob(self, pattern: str) -> List[str]:
        return sorted(path[len(self.root) :] for path in glob.glob(self.root + pattern))

    def link(self, path: str) -> str:
        try:
            return os.readlink(self.root + path)
        except OSError:
            return ""

    def resolve(self, path: str) -> str:
        return os.path.realpath(self.root + path)[len(self.root) :]

    def read(self, path: str) -> str:
        """Return a file's text, or nothing if it is missing or its process has gone."""
        try:
            with open(self.root + path, encoding="utf-8-sig", errors="replace") as stream:
                return stream.read(MAX_FILE_BYTES)
        except (FileNotFoundError, ProcessLookupError, NotADirectoryError, IsADirectoryError):
            return ""
        except OSError as error:
            if error.errno == errno.EINVAL and path.startswith("/proc/"):  # the mounts of a process that has just ended
                return ""
            raise

    def digest(self, path: str) -> str:
        """Return the SHA-256 of a file of any size, or nothing if it is missing."""
        with contextlib.suppress(FileNotFoundError), open(self.root + path, "rb") as stream:
            return sha256(stream)
        return ""

    def user_file(self, path: str) -> Facts:
        """Read a file that the controller will merge into, with the digest that guards the later write."""
        if not self.exists(path):
            return {"text": "", "sha256": ""}
        with open(self.root + path, "rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            return {"error": "it is larger than 1 MiB"}
        try:
            return {"text": data.decode("utf-8-sig"), "sha256": hashlib.sha256(data).hexdigest()}
        except UnicodeDecodeError as error:
            return {"error": "it is not UTF-8 (byte {})".format(error.start)}

    def which(self, program: str) -> str:
        return shutil.which(program, path=self.search_path) or ""

    def run(self, argv: List[str], timeout: float = 30) -> Result:
        program = self.which(argv[0])
        if not program:
            return Result(NOT_FOUND, "", "{} is not installed".format(argv[0]))
        # run_command has no timeout, and nvidia-smi can hang.
        process = subprocess.Popen(  # pylint: disable=ansible-bad-function
            [program, *argv[1:]],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=dict(os.environ, **self.environment, PATH=self.search_path),
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
        try:
            out, err = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            # No wait follows: nvidia-smi on a lost card sleeps in the kernel, where no signal ends it.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            return Result(TIMED_OUT, "", "{} gave no answer in {:g} s".format(argv[0], timeout))
        return Result(process.returncode, out, err)

    def must(self, argv: List[str], timeout: float = 30) -> Result:
        result = self.run(argv, timeout)
        if result.rc:
            raise HostError("{} failed:\n{}".format(argv[0], result.tail(15)))
        return result

    def unit(self, name: str) -> Dict[str, str]:
        """Return the systemd properties of a unit that the planners need."""
        properties = "Id,LoadState,ActiveState,UnitFileState,MainPID,ExecStart,RequiredBy,BoundBy,ConsistsOf"
        shown = self.run(["systemctl", "show", "--property=" + properties, name])
        return dict(line.split("=", 1) for line in shown.out.splitlines() if "=" in line)


def outlive_controller() -> None:
    """Carry on when the SSH connection drops, so that a change is finished or undone. The next run waits for that."""
    fcntl.flock(os.open(BUSY, os.O_RDONLY | os.O_CREAT, 0o600), fcntl.LOCK_SH)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def settle(machine: Machine, seconds: float) -> None:
    """Wait until nothing that another run started is still changing the host."""
    deadline = time.monotonic() + seconds
    with contextlib.suppress(FileNotFoundError), open(machine.root + BUSY) as lock:
        while True:
            with contextlib.suppress(BlockingIOError):
                return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if time.monotonic() > deadline:
                raise HostError("Something that another run started still holds {}. Let it end.".format(BUSY))
            time.sleep(1)
