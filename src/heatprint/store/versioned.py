"""Versioned JSON files, as `--save` writes and `--load` reads. Loading one runs no code."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict
from pydantic_core import from_json

from heatprint.core.errors import InputError

LARGEST_BYTES = 2**30  # About 150,000 meters' baselines.
Loaded = TypeVar("Loaded")


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", ser_json_inf_nan="strings")


def load_versioned(path: Path, format: str, version: int, build: Callable[[Any], Loaded]) -> Loaded:
    """`build` of a file's content, which has the keys `format` and `version`. It raises ValueError on damage."""
    try:
        if path.stat().st_size > LARGEST_BYTES:
            raise InputError(
                f"--load {path}: saved models are limited to {LARGEST_BYTES >> 20:,} MB. Save fewer a file."
            )
        content = from_json(path.read_bytes())
        if content["format"] == format and content["version"] > version:
            raise InputError(f"--load {path}: a newer heatprint saved this file. Upgrade heatprint to open it.")
        return build(content)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"--load {path}: {error.strerror}.") from None
    except (ValueError, LookupError, TypeError, OverflowError):
        raise InputError(
            f"--load {path}: this is not a model that --save wrote for this command, or it has been damaged."
        ) from None
