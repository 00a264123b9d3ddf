"""The `.env` file of `make up`, and what Docker Compose makes of it."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
COMPOSE = ROOT / ".tools/compose/bin/docker-compose"


def with_secrets(file, text):
    file.write_text(text)
    subprocess.run([ROOT / "deploy/new-secrets.sh", file], check=True)
    return file.read_text()


def test_a_file_gets_the_secrets_that_it_lacks_and_keeps_the_rest(tmp_path):
    given = 'export LEAFSET_REDIS_PASSWORD="mine"\nLEAFSET_S3_SECRET_KEY=\nLEAFSET_RETENTION_DAYS=7'
    completed = with_secrets(tmp_path / ".env", given)
    added = dict(line.split("=") for line in completed.removeprefix(f"{given}\n").splitlines())
    assert {name: len(secret) for name, secret in added.items()} == {
        "LEAFSET_POSTGRES_PASSWORD": 48,
        "LEAFSET_S3_SECRET_KEY": 48,
    }
    assert (tmp_path / ".env").stat().st_mode & 0o077 == 0
    assert with_secrets(tmp_path / ".env", completed) == completed


@pytest.mark.skipif(not COMPOSE.exists(), reason="`make check-compose` fetches Docker Compose")
def test_the_services_use_the_servers_that_the_file_names_and_else_their_own(tmp_path):
    own = {"LEAFSET_DATABASE_URL": "postgresql://me@db.example/x", "LEAFSET_S3_ACCESS_KEY": "mine"}
    text = "".join(f"{name}={value}\n" for name, value in own.items())
    with_secrets(tmp_path / ".env", f"{text}LEAFSET_REDIS_PASSWORD=secret\n")
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)
    config = subprocess.check_output([COMPOSE, "config", "--format", "json"], cwd=tmp_path, env={})
    expected = own | {"LEAFSET_REDIS_URL": "redis://:secret@redis/0"}
    assert expected.items() <= json.loads(config)["services"]["gateway"]["environment"].items()
