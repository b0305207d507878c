import pytest
from click.testing import CliRunner

from fuzzytext.cli import main


@pytest.fixture
def write_file(tmp_path):
    """Return a function that creates a file from text or bytes, without newline translation."""

    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


class CommandRunner:
    """Runs commands in the test process."""

    def invoke(self, *arguments, input=None):
        """Run a command and return its result, whatever its exit code."""
        return CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)

    def run(self, *arguments, input=None):
        """Run a command that must succeed, and return its result."""
        result = self.invoke(*arguments, input=input)
        assert result.exit_code == 0, result.stderr
        return result

    def get_error(self, *arguments):
        """Run a command that must fail, and return its single line of standard error."""
        result = self.invoke(*arguments)
        assert result.exit_code != 0
        (line,) = result.stderr.splitlines()
        return line


@pytest.fixture(scope="session")
def cli():
    return CommandRunner()
