import sqlite3
import stat
from contextlib import closing

import pytest

from coawilda.errors import InputError, NewerFormatError
from coawilda_app.store.base import FORMAT, StoreError
from coawilda_app.store.folder import claim_folder
from coawilda_app.store.settings import StoreSettings
from coawilda_app.store.sqlite import DATABASE, SqliteStore


def test_a_newer_format_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / DATABASE)) as database:
        database.execute(f"PRAGMA user_version = {FORMAT + 1}")
    with pytest.raises(NewerFormatError, match="upgrade"):
        SqliteStore(tmp_path, 1)


def test_a_file_that_is_no_database_is_refused(tmp_path):
    (tmp_path / DATABASE).write_bytes(b"something else" * 100)
    with pytest.raises(StoreError, match="not a database"):
        SqliteStore(tmp_path, 1)


def test_no_new_log_begins_beside_the_snapshots_of_a_lost_one(tmp_path):
    (tmp_path / "snapshot-1.npz").touch()
    with closing(SqliteStore(tmp_path, 1)) as store, pytest.raises(StoreError, match="coawilda import"):
        store.begin(b"first")


def test_a_folder_is_private_and_has_one_owner(tmp_path):
    settings = StoreSettings(data_dir=tmp_path / "data")
    with claim_folder(settings), pytest.raises(InputError, match="in use"), claim_folder(settings):
        pass
    with claim_folder(settings):
        assert stat.S_IMODE(settings.data_dir.stat().st_mode) == 0o700
