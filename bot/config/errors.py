"""Configuration errors, which are reported in a sentence and never with a traceback."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError

from guards.redaction import redact
from stores.errors import DatabaseDown, StoreError
from stores.files import read_text

EXIT_CONFIG_ERROR = 2


class ConfigError(Exception):
    """Says what is wrong and how to fix it."""


@contextmanager
def exit_on_config_error() -> Iterator[None]:
    try:
        yield
    except (ConfigError, StoreError) as error:
        print(f"oncall: {redact(str(error))}", file=sys.stderr)
        sys.exit(EXIT_CONFIG_ERROR)
    except DatabaseDown as error:
        sys.exit(f"oncall: the database failed ({redact(str(error))}). Run `oncall doctor`.")


def reasons(error: ValidationError, name: Callable[[Sequence[str]], str]) -> str:
    """Returns a line for each validation error, without the values, which may be secrets.

    `name` turns an error's location into the setting's name.
    """
    lines = []
    for each in error.errors():
        unknown = each["type"] == "extra_forbidden"
        reason = "is not a known key" if unknown else each["msg"].removeprefix("Value error, ")
        lines.append(f"{name([str(part) for part in each['loc']])}: {reason}")
    return "\n".join(lines)


def read_settings_file(path: Path) -> str:
    try:
        return read_text(path)
    except UnicodeDecodeError as error:
        raise ConfigError(f"{path} is not UTF-8. Save it as UTF-8.") from error
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}.") from error
