"""Looks at, and damages, what a store holds, behind its back."""

import redis


def stored_bytes(data_dir=None, redis_url=None):
    """Every byte of a data folder, or of the RDB file that Redis would write."""
    if data_dir:
        return b"".join(_read(path) for path in data_dir.iterdir())
    with redis.Redis.from_url(redis_url) as client:
        client.config_set("rdbcompression", "no")
        return b"".join(client.dump(key) or b"" for key in client.scan_iter())


def damage_snapshot(name, how, data_dir=None, redis_url=None):
    """`how` turns the bytes of the file, or of the first chunk in Redis, into others."""
    if data_dir:
        path = data_dir / f"snapshot-{name}.npz"
        path.write_bytes(how(path.read_bytes()))
        return
    with redis.Redis.from_url(redis_url) as client:
        key = f"{{coawilda}}:snapshot:{name}"
        client.hset(key, "0", how(client.hget(key, "0")))


def truncated(data):
    return data[: len(data) // 2]


def flipped(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]


def _read(path):
    try:
        return path.read_bytes()
    except FileNotFoundError:  # a running service has just dropped it
        return b""
