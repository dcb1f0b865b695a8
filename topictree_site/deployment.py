"""Turns the environment's variables into Django's settings, or says what is wrong with them."""

import os
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlencode, urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

SQLITE = "django.db.backends.sqlite3"
POSTGRESQL = "django.db.backends.postgresql"

Value = TypeVar("Value")


def read_setting(variable: str, parse: Callable[[str], Value], default: Value, expected: str) -> Value:
    text = os.environ.get(variable, "").strip()
    try:
        return parse(text) if text else default
    except (ValueError, KeyError, OSError) as error:
        raise ImproperlyConfigured(f"{variable} must be {expected}, not {text}.") from error


def read_number(variable: str, default: int, *, least: int) -> int:
    def parse(text: str) -> int:
        if int(text) < least:
            raise ValueError(text)
        return int(text)

    return read_setting(variable, parse, default, f"a number from {least} up")


def database_at(address: str, default_file: Path) -> dict[str, Any]:
    if not address:
        database: dict[str, Any] = {"ENGINE": SQLITE, "NAME": default_file}
    elif address.startswith(("postgres://", "postgresql://", "sqlite://")):
        database = environ.Env.db_url_config(address)
    else:
        raise ImproperlyConfigured("DATABASE_URL must look like postgres://user:password@host/name.")
    if database["ENGINE"] == SQLITE:
        options = {
            # A writer waits for its turn at BEGIN, instead of failing halfway through.
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
            "init_command": (
                "PRAGMA journal_mode=WAL; PRAGMA cache_size=-32000; PRAGMA secure_delete=ON;"
                "PRAGMA journal_size_limit=67108864"
            ),
        }
    else:
        require_extra("postgres", "psycopg", "DATABASE_URL")
        # Without these, a server that has vanished holds a request or a job for hours.
        options = {"connect_timeout": 10, "keepalives_idle": 20, "keepalives_interval": 5, "keepalives_count": 4}
    options |= database.get("OPTIONS", {})
    return database | {"OPTIONS": options, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}


def redis_queue_at(address: str) -> dict[str, Any]:
    if not address.startswith(("redis://", "rediss://", "unix://")):
        raise ImproperlyConfigured("REDIS_URL must look like redis://:password@host:6379/0.")
    require_extra("redis", "django_tasks_rq", "REDIS_URL")
    server, _mark, query = address.partition("?")
    options = {"socket_connect_timeout": "2", "socket_timeout": "2"} | dict(parse_qsl(query))
    return {
        "URL": f"{server}?{urlencode(options)}",
        "DEFAULT_TIMEOUT": -1,  # a job's heartbeat tells whether it is alive
        "SERIALIZER": "rq.serializers.JSONSerializer",  # a pickle would let Redis run code in the workers
    }


def storage_at(place: str) -> dict[str, Any]:
    """For a folder, the caller sets MEDIA_ROOT."""
    bucket = urlsplit(place)
    if bucket.scheme == "s3" and bucket.netloc:
        require_extra("s3", "storages", "TOPICTREE_FILES")
        from botocore.config import Config

        retries = {"mode": "standard", "total_max_attempts": 3}
        return {
            "BACKEND": "storages.backends.s3.S3Storage",
            "OPTIONS": {
                "bucket_name": bucket.netloc,
                "location": bucket.path.strip("/"),
                "max_memory_size": 2**23,  # a larger download goes through a temporary file
                # A page should not wait minutes for a bucket that is away; a job is tried again anyway.
                "client_config": Config(connect_timeout=5, read_timeout=20, retries=retries),
            },
        }
    if place and not Path(place).is_absolute():
        raise ImproperlyConfigured(f"TOPICTREE_FILES must look like /srv/files or s3://bucket/prefix, not {place}.")
    if place and not Path(place).is_dir():
        # Making it would hide a share that is not mounted.
        raise ImproperlyConfigured(f"TOPICTREE_FILES names {place}, which is not a folder. Make it or mount it.")
    return {"BACKEND": "topictree_site.library.storage.WholeFileStorage"}


def require_extra(extra: str, module: str, variable: str) -> None:
    if not find_spec(module):
        raise ImproperlyConfigured(f"{variable} needs the extra “{extra}”: pip install '.[{extra}]' in a clone.")
