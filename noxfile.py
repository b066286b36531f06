"""The project's checks. `nox` runs the lint and the tests; `nox -l` lists the rest."""

import os
import tempfile
from pathlib import Path

import nox

nox.options.sessions = ["lint", "tests"]

ROOT = Path(__file__).parent
TOOLS = Path(os.environ.get("WIREBENCH_TEST_TOOLS", Path(tempfile.gettempdir(), "wirebench-tools")))
"""Programs that only tests and benchmarks need are installed here, outside the checkout."""


def install(session: nox.Session, *arguments: str) -> None:
    """With --no-venv, the environment that runs nox already has everything."""
    if session.venv_backend != "none":
        session.install(*arguments)


def add_playwright(session: nox.Session) -> None:
    """On its own, because httpbin pins a greenlet that Playwright refuses, and does not use it."""
    session.run("python", "-m", "pip", "install", "--quiet", "playwright>=1.55,<2")


@nox.session
def lint(session: nox.Session) -> None:
    """Run ruff on all code, mypy on the source, and the import rules."""
    install(session, "-e", ".[test,lint]")
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("mypy")
    session.run("lint-imports")


@nox.session(python=["3.11", "3.15"])
def tests(session: nox.Session) -> None:
    """Run the tests that need only pip packages."""
    # Wheels only, so that a dependency that needs a compiler fails here and not for a user.
    install(session, "--only-binary", ":all:", "--no-binary", "spyne", "-e", ".[test]")
    session.run("pytest", "-n", "auto", *session.posargs)


@nox.session(python="3.11")
def lowest(session: nox.Session) -> None:
    """Run the tests with the lowest declared version of each dependency."""
    dependencies = nox.project.load_toml()["project"]["dependencies"]
    pins = [dependency.replace(">=", "==") for dependency in dependencies]
    session.install("-e", ".[test]", *pins)
    session.run("pytest", "-n", "auto", *session.posargs)


@nox.session
def corpus(session: nox.Session) -> None:
    """Check every operation of the public contracts in $WIREBENCH_TEST_CORPUS, offline."""
    install(session, "-e", ".[test]")
    session.run("pytest", "-n", "auto", "-m", "corpus", *session.posargs)


@nox.session
def system(session: nox.Session) -> None:
    """Test against Django; and the programs that `.ci/run` installs, such as PHP and Metro."""
    install(session, "-e", ".[test]")
    add_playwright(session)
    django = ("djangorestframework", "drf-spectacular", "djangorestframework-simplejwt")
    session.run("python", "-m", "pip", "install", "--quiet", *django)
    # Not in the `test` extra, because on Linux it needs a compiler.
    session.run("python", "-m", "pip", "install", "--quiet", "pyspnego[kerberos]")
    packages = ("soap@1", "@modelcontextprotocol/inspector")
    session.run("npm", "install", "--silent", "--prefix", str(TOOLS), *packages, external=True)
    variables = {"WIREBENCH_TEST_NODE_MODULES": str(TOOLS / "node_modules")}
    session.run("pytest", "-n", "auto", "-m", "system", *session.posargs, env=variables)


@nox.session
def package(session: nox.Session) -> None:
    """Install from a wheel, an sdist and a git URL, outside the checkout, and run the demo."""
    session.install("build")
    with tempfile.TemporaryDirectory() as scratch:
        session.run("python", "-m", "build", "--outdir", scratch, silent=True)
        built = [*Path(scratch).glob("*.whl"), *Path(scratch).glob("*.tar.gz")]
        with session.chdir(scratch):
            for source in (*built, f"git+{ROOT.resolve().as_uri()}"):
                session.install(str(source))
                session.run("wirebench", "demo", silent=True)
                session.run("pip", "uninstall", "--yes", "wirebench-toolkit", silent=True)


@nox.session
def tutorial(session: nox.Session) -> None:
    """Install the tutorial's plugin into a clean environment, and run its tests there."""
    example = ROOT / "docs/examples/wirebench-jsonrpc"
    session.install(str(ROOT), str(example), "pytest")
    with session.chdir(session.create_tmp()):
        session.run("pytest", "-c", str(example / "pyproject.toml"), str(example))


@nox.session
def bench(session: nox.Session) -> None:
    """Time Wirebench beside its peers, which are installed outside the checkout."""
    install(session, "-e", ".[test]")
    add_playwright(session)
    session.run("python", "-m", "tests.benchmarks", "--tools", str(TOOLS), *session.posargs)
