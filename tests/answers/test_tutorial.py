import csv
import os
import re
import subprocess
import sys
from pathlib import Path

TUTORIAL_PATH = Path(__file__).parents[2] / "docs" / "tutorial.md"


def test_tutorial_commands_lead_to_a_publishable_table(tmp_path):
    script = "".join(re.findall(r"```sh\n(.*?)```", TUTORIAL_PATH.read_text(), re.DOTALL))
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "study" / "report.html").is_file()
    for path in ("evidence.csv", "publication/adverse_events.csv"):
        with (tmp_path / path).open() as stream:
            assert ("Semaglutide", "Nausea") in {(row["drug"], row["event"]) for row in csv.DictReader(stream)}
