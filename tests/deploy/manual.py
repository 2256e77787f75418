"""Runs the commands of docs/operations.md in a copy of deploy/."""

import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from taskloom_services.local.program import Program, run_to_end
from tests.support.environment import CHECKOUT, clean_environment

#: The tests take the place of these programs, and of the installation that they would start.
_FOR_A_MANAGER = re.compile(
    r"^(docker|kubectl|systemctl|python3|/opt/\S+) (.*\\\n)*.*\n", re.MULTILINE
)


def blocks(heading):
    page = (CHECKOUT / "docs/operations.md").read_text()
    section = re.split(r"^##+ ", page.partition(f"# {heading}\n")[2], flags=re.MULTILINE)[0]
    return re.findall(r"```sh\n(.*?)```", section, re.DOTALL)


@dataclass
class Operator:
    root: Path
    """It stands for the machine's."""
    variables: dict[str, object] = field(default_factory=dict)

    def __post_init__(self):
        own = shutil.ignore_patterns("secrets", "data*", ".env")
        shutil.copytree(CHECKOUT / "deploy", self.deploy, ignore=own)
        (self.root / "etc/systemd/system").mkdir(parents=True)

    @property
    def deploy(self):
        return self.root / "deploy"

    @property
    def secrets(self):
        return self.deploy / "secrets"

    async def follow(self, heading, *numbers, instead=None, variables=None):
        """Runs these blocks of a section, or its first. `instead` replaces words in them."""
        script = "".join(blocks(heading)[number] for number in numbers or [0])
        script = _FOR_A_MANAGER.sub("", re.sub(r"\w+\.example\.com", "localhost", script))
        for old, new in {" /etc/": f" {self.root}/etc/", **(instead or {})}.items():
            script = script.replace(old, new)
        return await self.run("sh", "-euc", script, **variables or {})

    async def run(self, *command, **variables):
        environment = clean_environment(TASKLOOM_HOME=self.root / "home")
        environment |= {name: str(value) for name, value in (self.variables | variables).items()}
        return await run_to_end(Program(str(command[0]), command, self.deploy, environment))
