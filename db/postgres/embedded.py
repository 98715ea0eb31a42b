"""The private PostgreSQL. All commands share one server; the last to leave stops it."""

import fcntl
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Event
from typing import Any
from urllib.parse import quote

from ..errors import RoundlogError
from ..files import locked, make_folder
from ..settings import Settings
from .binaries import find_binaries
from .urls import parse_url

_MAX_SOCKET_FOLDER = 85  # a socket's whole path must fit in about 100 bytes
_NOT_IN_SOCKET_FOLDER = frozenset("\"'\\,:")  # these mean something in the configuration or the URL
_SOCKET = ".s.PGSQL.5432"
_NO_PROCESS = 1 << 23  # above any process id
_WATCH_SECONDS = 2
_CONFIG = """
# Written by Roundlog. Your own settings belong in postgresql.auto.conf (ALTER SYSTEM).
listen_addresses = ''
unix_socket_directories = '"{socket}"'
unix_socket_permissions = 0700
fsync = on
jit = off
max_connections = 200
max_locks_per_transaction = 256
shared_buffers = 512MB
max_wal_size = 4GB
random_page_cost = 1.1
autovacuum_naptime = 10s
autovacuum_vacuum_insert_scale_factor = 0.05
# The server's log must not quote anybody's text.
log_error_verbosity = terse
log_min_error_statement = panic
"""


def _unprivileged_user() -> pwd.struct_passwd:
    for name in ("roundlog", "postgres", "nobody"):
        with suppress(KeyError):
            return pwd.getpwnam(name)
    raise RoundlogError("PostgreSQL refuses to run as root; create a user named roundlog.")


def _disown_if_stale(lock: Path) -> None:
    """After a crash, another program may have the id in a lock file; PostgreSQL takes that for a server."""
    with suppress(FileNotFoundError, ProcessLookupError):
        pid, _, rest = lock.read_bytes().partition(b"\n")
        if Path(f"/proc/{pid.decode()}/comm").read_bytes() != b"postgres\n":
            lock.write_bytes(b"%d\n%b" % (_NO_PROCESS, rest))


class PrivateServer:
    def __init__(self, settings: Settings, name: str) -> None:
        self._home = settings.data_dir
        self._data = self._home / name
        self._name = name
        version = self._data / "PG_VERSION"
        major = int(version.read_text()) if version.exists() else None
        self._bin = find_binaries(settings, major)
        self._user: pwd.struct_passwd | None = None  # None: this process's own
        if os.geteuid() == 0:
            self._user = pwd.getpwuid(self._data.stat().st_uid) if major else _unprivileged_user()

    def _run(self, *command: str | Path) -> subprocess.CompletedProcess[str]:
        user: dict[str, Any] = {}
        if self._user:
            user = {"user": self._user.pw_uid, "group": self._user.pw_gid, "extra_groups": []}
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            cwd="/",
            env={"PATH": os.defpath, "LC_ALL": "C"},
            start_new_session=True,  # Ctrl-C is for Roundlog, which then stops the server in order
            **user,
        )

    def _pg_ctl(self, *arguments: str | Path) -> bool:
        return self._run(self._bin / "pg_ctl", "-D", self._data, *arguments).returncode == 0

    def _hand_over(self, path: Path) -> None:
        if self._user:
            os.chown(path, self._user.pw_uid, self._user.pw_gid)

    def _utf8_locale(self) -> str:
        """One that knows the upper and lower case of every script, if the machine has any."""
        names = self._run("locale", "-a").stdout.split()
        utf8 = [name for name in names if name.lower().endswith(("utf8", "utf-8"))]
        for start in ("C.", "en_US", ""):
            for name in utf8:
                if name.startswith(start):
                    return name
        return "C"

    def _create(self) -> None:
        """Builds the cluster beside its place, so that an interrupted start leaves nothing half made."""
        for folder in (self._home, self._bin):
            if self._user and self._run("test", "-x", folder).returncode:
                raise RoundlogError(
                    f"PostgreSQL refuses root and runs as {self._user.pw_name}, who cannot reach {folder}; "
                    "choose another ROUNDLOG_DATA_DIR or ROUNDLOG_CACHE_DIR."
                )
        draft = self._home / f"{self._name}.new"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(0o700)
        self._hand_over(draft)
        letters = self._utf8_locale()
        options = ["-U", "roundlog", "-E", "UTF8", "--locale=C", f"--lc-ctype={letters}", "--data-checksums"]
        options += ["--auth-local=trust", "--auth-host=reject"]
        made = self._run(self._bin / "initdb", "-D", draft, *options)
        if made.returncode:
            raise RoundlogError(f"The private database could not be created: {' '.join(made.stderr.split())}")
        with (draft / "postgresql.conf").open("a") as config:
            config.write("include 'roundlog.conf'\n")
        draft.rename(self._data)

    def _socket_folder(self) -> Path:
        """A folder that only the server's user can enter, since reaching the socket is all it takes."""
        is_short = len(bytes(self._data)) <= _MAX_SOCKET_FOLDER
        if is_short and _NOT_IN_SOCKET_FOLDER.isdisjoint(str(self._data)):
            return self._data
        link = self._home / f"{self._name}.socket"
        if not link.exists() or link.stat().st_uid != self._data.stat().st_uid:
            link.unlink(missing_ok=True)
            link.symlink_to(tempfile.mkdtemp(prefix="roundlog-", dir="/tmp"))
            self._hand_over(link.readlink())
        return link.readlink()

    def _is_running(self, sockets: Path) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            if probe.connect_ex(str(sockets / _SOCKET)) == 0:
                return True
        _disown_if_stale(self._data / "postmaster.pid")
        _disown_if_stale(sockets / f"{_SOCKET}.lock")
        return self._pg_ctl("status")

    def start(self) -> str:
        """Starts the server unless it is running, and returns its URL."""
        if not (self._data / "PG_VERSION").exists():
            self._create()
        sockets = self._socket_folder()
        if not self._is_running(sockets):
            config, log = self._data / "roundlog.conf", self._data / "server.log"
            config.write_text(_CONFIG.format(socket=sockets))
            self._hand_over(config)
            if not self._pg_ctl("start", "--wait", "--timeout=3600", "--log", log):
                raise RoundlogError(f"The private database did not start; see {log}.")
        return f"postgresql://roundlog@/postgres?host={quote(str(sockets))}&port=5432"

    def stop(self) -> None:
        self._pg_ctl("stop", "--wait", "--mode=fast")


def _use(server: PrivateServer, settings: Settings, name: str, url: Future[str], leaving: Event) -> None:
    """Keeps the server running until `leaving` is set, and then stops it unless another command uses it."""
    control = settings.data_dir / f"{name}.control"
    with ExitStack() as stack:
        with locked(control):
            users = stack.enter_context(locked(settings.data_dir / f"{name}.users", fcntl.LOCK_SH))
            url.set_result(server.start())
        while not leaving.wait(_WATCH_SECONDS):
            with suppress(RoundlogError, OSError), locked(control):
                server.start()
        with locked(control):
            with suppress(BlockingIOError):
                fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
                server.stop()
            users.close()


@contextmanager
def private_database(settings: Settings, name: str = "postgres") -> Iterator[str]:
    """Yields the URL. While the block runs, a server that dies is started again."""
    make_folder(settings.data_dir, 0o711)
    server = PrivateServer(settings, name)
    url: Future[Any] = Future()
    leaving = Event()
    # Signals interrupt the main thread only, so none can cut a start or a stop short in this one.
    with ThreadPoolExecutor(1) as thread:
        use = None
        try:
            use = thread.submit(_use, server, settings, name, url, leaving)
            wait([url, use], return_when=FIRST_COMPLETED)
            if use.done():
                use.result()  # raises why it did not start
            yield url.result()
        finally:
            leaving.set()
            if use:
                wait([use])  # after an interrupted `join`, Python would exit without the thread


def private_database_exists(settings: Settings, name: str) -> bool:
    return (settings.data_dir / name / "PG_VERSION").exists()


@contextmanager
def database(settings: Settings) -> Iterator[str]:
    """Yields the URL of the database that the settings ask for."""
    if settings.replica_url:
        parse_url(settings.replica_url)  # a mistake in it is reported before anything starts
    if settings.database_url:
        yield settings.database_url
    else:
        with private_database(settings) as url:
            yield url
