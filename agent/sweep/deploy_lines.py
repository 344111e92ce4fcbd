"""Deploys and config changes that only a log line tells of."""

DEPLOYED = (
    r"(?i)\b(deploy(ed|ing)|deploy(ment)? (of|started|finished|complete)|roll(ed|ing) out"
    r"|(released|starting|started|upgraded to)\b.{0,40}\b(version|release|v\d)"
    r"|config(uration)? (reloaded|changed|updated)|feature flag\b.{0,60}\b(enabled|changed))"
)
