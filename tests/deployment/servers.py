"""Real servers on loopback, started as docs/deployment.md says."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[2]
MANUAL = (ROOT / "docs/deployment.md").read_text(encoding="utf-8")


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {condition.__qualname__}."
        time.sleep(0.02)
    return result


class Server:
    """A program and its children. A subclass sets `command`, which listens on `port`."""

    def __init__(self, folder, **environment):
        self.folder, self.process = folder, None
        self.log = folder / f"{type(self).__name__.lower()}.log"
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("SECONDGUESS_")}
        self.environment = inherited | {k: str(v) for k, v in environment.items() if v}
        self.claim = socket.socket()
        self.claim.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.claim.bind(("127.0.0.1", 0))
        self.port = self.claim.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        # Only Linux lets the claim stand, which keeps others off the port between restarts.
        if sys.platform != "linux":
            self.claim.close()

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.kill()
        self.claim.close()

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                list(map(str, self.command)),
                cwd=self.folder,
                env=self.environment,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        wait_until(lambda: self.process.poll() is not None or self._listening())
        assert self.process.poll() is None, self.log.read_text()

    def _listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def family(self):
        leader = psutil.Process(self.process.pid)
        return [leader, *leader.children(recursive=True)]

    def kill(self):
        """SIGKILL, so that nothing gets to tidy up."""
        if self.process and self.process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            wait_until(lambda: not self._listening())


class Serve(Server):
    @property
    def command(self):
        return [sys.executable, "-m", "secondguess", "serve", self.folder, "--port", self.port]


class Gunicorn(Server):
    @property
    def command(self):
        documented = re.search(r"ExecStart=\S+/gunicorn (.*)", MANUAL)[1]
        words = documented.replace(":8000", f":{self.port}").split()
        noted = ["--access-logfile", self.folder / "workers", "--access-logformat", "%(p)s"]
        private = ["--no-control-socket", "--pythonpath", ROOT]
        return [sys.executable, "-m", "gunicorn", *noted, *private, *words]

    def workers(self):
        """The process id behind each request so far."""
        return (self.folder / "workers").read_text().split()


class Nginx(Server):
    """The manual's server block, in an http block that logs as a distribution's does."""

    def __init__(self, folder, nginx, openssl):
        super().__init__(folder)
        self.url = f"https://127.0.0.1:{self.port}/study"
        self.certificate = folder / "fullchain.pem"
        self.command = [nginx, "-p", folder, "-e", "stderr", "-c", "nginx.conf"]
        words = (
            "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=tests "
            "-addext subjectAltName=IP:127.0.0.1 -keyout privkey.pem -out fullchain.pem"
        )
        subprocess.run([openssl, *words.split()], cwd=folder, check=True, capture_output=True)

    def front(self, server):
        block = re.search(r"```nginx\n(.*?)```", MANUAL, re.DOTALL)[1]
        for documented, local in {
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "/etc/letsencrypt/live/lab.example.org/": "",
            "http://127.0.0.1:8000": server.url,
        }.items():
            assert documented in block
            block = block.replace(documented, local)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        scratch = "".join(f"{kind}_temp_path {kind};\n" for kind in kinds)
        (self.folder / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; error_log stderr; events { }\n"
            f"http {{ access_log {self.log.name};\n{scratch}{block}}}"
        )
        return self
