import subprocess

import pytest

from tests.support.api import identify, leaf
from tests.support.service import LEAFSET, run_stack


@pytest.mark.parametrize(
    "phases", ["examples", pytest.param("coverage,fuzzing", marks=pytest.mark.thorough)]
)
def test_schemathesis_finds_no_server_error_and_no_answer_outside_the_schema(
    servers, tmp_path, phases
):
    with run_stack(servers) as stack:
        key = stack.new_key("admin")
        plant = identify(stack.connect(key), leaf(0), leaf(1))
        # Real ids, so that generated requests get past the 404.
        (tmp_path / "schemathesis.toml").write_text(
            f"""
            phases.coverage.unexpected-methods = ["patch"]

            [[operations]]
            include-path-regex = "^/v1/identifications/"
            exclude-method = "DELETE"
            parameters."path.id" = "{plant["id"]}"
            parameters."path.leaf" = "{plant["leaves"][0]["id"]}"
            """
        )
        run = subprocess.run(
            [
                *(LEAFSET.with_name("schemathesis"), "run", f"{stack.url}/openapi.json"),
                *("--header", f"Authorization: Bearer {key}"),
                *("--checks", "not_a_server_error,status_code_conformance"),
                *("--checks", "response_schema_conformance,content_type_conformance"),
                *("--phases", phases, "--max-examples", "15", "--seed", "1"),
                *("--suppress-health-check", "all", "--request-timeout", "330"),
            ],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert run.returncode == 0, run.stdout[-6000:]
        assert not [entry for entry in stack.log_entries() if "traceback" in entry]
