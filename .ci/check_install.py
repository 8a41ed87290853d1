"""Install the wheel, the sdist and the last commit's git URL as a user would, and use each.

    python .ci/check_install.py [REQUIREMENT...]

Each goes into a fresh environment outside the checkout, with any REQUIREMENT, such as a torch pin.
"""

import os
import re
import shlex
import subprocess
import sys
import tarfile
import tempfile
import venv
import zipfile
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

ROOT = Path(__file__).resolve().parents[1]
SIMULATE = "skgraph-al simulate --seeds 1 --rounds 2"
SERVE = "skgraph-al serve project --port 0"


class User:
    """Someone with two CSV files and a new virtual environment, which they have activated."""

    def __init__(self, folder: Path) -> None:
        venv.create(folder / "env", with_pip=True)
        path = f"{folder / 'env' / 'bin'}{os.pathsep}{os.environ['PATH']}"
        # Compiling all of torch takes longer than the rest of this check.
        variables = {**os.environ, "PATH": path, "PYTHONPATH": "", "PIP_COMPILE": "0"}
        self.options = {"cwd": folder, "env": variables, "text": True, "stdout": subprocess.PIPE}
        nodes = (f"{i},{('red rose', 'blue sky')[i % 2]}\n" for i in range(20))
        (folder / "nodes.csv").write_text("id,title\n" + "".join(nodes))
        (folder / "edges.csv").write_text("".join(f"{i},{i + 2}\n" for i in range(18)))

    def run(self, command: str, *, fails: bool = False, typed: str = "") -> str:
        print(f"$ {command}", flush=True)
        done = subprocess.run(
            shlex.split(command), input=typed, stderr=subprocess.STDOUT, timeout=900, **self.options
        )
        require(bool(done.returncode) == fails and "Traceback" not in done.stdout, done.stdout)
        return done.stdout

    def serve(self) -> None:
        print(f"$ {SERVE}", flush=True)
        with subprocess.Popen(shlex.split(SERVE), **self.options) as server:
            try:
                link = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())
                require(link, "serve printed no link")
                page = fetch(link[0])
                parts = re.findall(r'(?:src|href)="/?([\w./]+)"', page)
                require(parts and all(fetch(link[0] + part) for part in parts), page)
            finally:
                server.terminate()

    def follow_advice(self, command: str) -> None:
        """Run a command whose extra is missing, and then the install line that it prints."""
        message = self.run(command, fails=True)
        advice = re.search(r"\S+ -m pip install .*", message)
        require(advice, f"No install line in: {message}")
        self.run(advice[0])


def require(condition: object, problem: str) -> None:
    if not condition:
        sys.exit(f"FAILED\n{problem}")


def fetch(url: str) -> str:
    with build_opener(ProxyHandler({})).open(url, timeout=60) as response:
        return response.read().decode()


def check_contents(wheel: Path, sdist: Path) -> None:
    """The sdist holds the files that git does, and the wheel all of the package's."""
    files = set(subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines())
    with tarfile.open(sdist) as archive:
        in_sdist = {name.partition("/")[2] for name in archive.getnames()} - {"PKG-INFO"}
    require(in_sdist == files, f"The sdist differs from the checkout in {in_sdist ^ files}")

    package = {name for name in files if name.startswith("skgraph_al/")} | {"skgraph_al/py.typed"}
    with zipfile.ZipFile(wheel) as archive:
        in_wheel = {name for name in archive.namelist() if ".dist-info/" not in name}
    require(in_wheel == package, f"The wheel differs from the package in {in_wheel ^ package}")


def check_source(user: User, source: str) -> None:
    user.run(shlex.join(["pip", "install", f"skgraph-al[web] @ {source}", *sys.argv[1:]]))
    require("Test accuracy" in user.run("skgraph-al simulate"), "simulate printed no table")
    user.run(
        "skgraph-al init project --nodes nodes.csv --edges edges.csv --text title --classes a,b"
    )
    user.run("skgraph-al label project", typed="y\nn\nq\n")
    user.serve()


def check_missing_extras(user: User) -> None:
    user.run("pip uninstall --yes starlette uvicorn")
    for command in (f"{SIMULATE} --plot runs.png", "skgraph-al export project -o labels.parquet"):
        user.follow_advice(command)
        user.run(command)
    user.follow_advice(SERVE)
    user.serve()


def main(dist: Path) -> None:
    subprocess.run([sys.executable, "-m", "build", "--quiet", "--outdir", dist, ROOT], check=True)
    wheel, sdist = next(dist.glob("*.whl")), next(dist.glob("*.tar.gz"))
    check_contents(wheel, sdist)
    # Older pips refuse a git URL that has no host.
    repository = ROOT.as_uri().replace("file://", "git+file://localhost")
    for source in (wheel.as_uri(), sdist.as_uri(), repository):
        with tempfile.TemporaryDirectory() as folder:
            user = User(Path(folder))
            check_source(user, source)
            if source.endswith(".whl"):
                check_missing_extras(user)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
