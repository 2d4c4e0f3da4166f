"""YAML and JSON that users write."""

import json
from collections.abc import Hashable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from headcount.errors import HeadcountError


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        """PyYAML would keep only the last of two equal keys, and read the name 010 as eight."""
        keys = [key.value for key, _ in node.value]
        if repeated := [key for key in keys if keys.count(key) > 1]:
            raise yaml.YAMLError(f"'{repeated[0]}' appears twice")
        for key, value in node.value:
            if key.value == "name" and isinstance(value, yaml.ScalarNode):
                value.tag = yaml.resolver.BaseResolver.DEFAULT_SCALAR_TAG
        return super().construct_mapping(node, deep)


def read_document(file: Path, kind: str) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise HeadcountError(f"cannot read the {kind} file {file}: {error.strerror}") from error


def parse_document(text: str | bytes, source: str) -> Any:
    try:
        with suppress(ValueError):
            text = _without_tabs(text)
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:  # Its own text quotes the line, which may hold a password.
        lines = sorted({mark.line + 1 for mark in (error.context_mark, error.problem_mark) if mark})
        cause = f"line {' or '.join(map(str, lines))}: {error.problem}"
    except yaml.YAMLError as error:
        cause = " ".join(str(error).split())
    raise HeadcountError(f"{source} is not valid YAML: {cause}")


def _without_tabs(text: str | bytes) -> str:
    """JSON may be indented with tabs, which YAML forbids."""
    return json.dumps(json.loads(text, object_pairs_hook=_unique), ensure_ascii=False)


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        raise ValueError  # The YAML loader will name the key.
    return mapping


def parse_overrides(text: str | bytes, source: str) -> dict[str, Any]:
    """Settings from YAML or JSON."""
    overrides = parse_document(text, source)
    if not isinstance(overrides, dict | None):
        raise HeadcountError(f"{source} must hold settings by name, such as 'training: {{steps: 500}}'")
    return overrides or {}


def read_overrides(settings: Path | Mapping[str, Any] | None) -> str:
    """A config file, or settings by name, as the text that a request holds."""
    if isinstance(settings, Path):
        settings = parse_overrides(read_document(settings, "config"), str(settings))
    return json.dumps(dict(settings), default=str) if settings else ""
