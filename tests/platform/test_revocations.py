import shutil

from leafset_cli.deployments import open_folder
from leafset_platform.clients.records import find_caller
from tests.support.command import leafset


def test_a_restored_folder_revives_no_key_and_a_copy_revokes_none_of_the_originals(tmp_path):
    data, backup, trial = (tmp_path / name for name in ("data", "backup", "trial"))
    keys = [leafset("keys", "create", "--data-dir", data).text.strip() for _ in range(2)]

    def revoke(key, folder):
        assert leafset("keys", "revoke", key.split("_")[1], "--data-dir", folder).code == 0

    def working(folder):
        database = open_folder(folder, create=False).database
        return [key for key in keys if find_caller(database, key)]

    for copy in (backup, trial):
        shutil.copytree(data, copy)
    revoke(keys[0], data)
    revoke(keys[1], trial)
    assert (working(data), working(trial)) == ([keys[1]], [])

    data.rename(tmp_path / "lost")
    shutil.copytree(backup, data)
    assert working(data) == working(backup) == [keys[1]]
