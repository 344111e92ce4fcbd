"""Deploys and config changes that only a log line tells of."""

# A start-up banner is none: a crash or an autoscaler writes the same one.
DEPLOYED = (
    r"(?i)\b(deploy(ed|ing)|deploy(ment)? (of|started|finished|complete)|roll(ed|ing) out"
    r"|(released|upgraded)\b[^/]{0,40}\b(version|release|v?\d+\.\d+\.\d+|v\d)"
    r"|config(uration)? (reloaded|changed|updated)|feature flag\b.{0,60}\b(enabled|changed))"
)
