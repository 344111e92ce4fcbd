"""Certificates, as the blackbox, ssl and x509 exporters and cert-manager report them."""

from typing import Literal

from agent.signals.components.schema import Check, Component, gauge
from agent.topology.components import PROBED_HOST, Naming, by_label
from stores.types.telemetry import DAY


def _certificates(
    title: str,
    marker: str,
    naming: Naming,
    prefix: str,
    *,
    expiry: str = "",
    not_due: str = "",
    reporter: Literal["exporter", "other"] = "exporter",
) -> Component:
    """Builds the component for one exporter's certificates.

    `expiry` is the query for the expiry time, and defaults to `marker`. `not_due` selects the
    certificates that need no renewal yet.
    """
    expiry = expiry or marker
    due = f"({expiry}) unless {not_due}" if not_due else expiry
    expired = Check(
        gauge("expired", "time since it expired", "seconds", limit=0),
        "outage",
        "expired {value} ago",
        # A certificate that expired over a week ago is assumed to be unused.
        f"max<by>(time() - ({expiry}) < {7 * DAY})",
        rule="state",
    )
    expiring = Check(
        gauge("expiring", "time until it expires", "seconds", limit=14 * DAY, bad="low"),
        "warning",
        "expires in {value}",
        f"min<by>(({due}) - time() > 0)",
        rule="state",
    )
    return Component(
        title,
        "certificate",
        marker,
        naming,
        (expired, expiring),
        prefixes=(prefix,),
        words=("certificate", "cert", "tls", "ssl", "x509"),
        reporter=reporter,
        phrase="the certificate of {name}",
    )


def _by_lifetime(title: str, stem: str, naming: Naming) -> Component:
    """Builds a component that warns only in the last quarter of a certificate's lifetime."""
    after, before = f"{stem}_not_after", f"{stem}_not_before"
    not_due = f"{after} - time() > ({after} - {before}) / 4"
    return _certificates(title, f"${after}", naming, f"{stem}_", not_due=not_due)


_PROBED = "$probe_ssl_earliest_cert_expiry"
# A probe does not report a certificate's lifetime. One that gets renewed but never has 14 days left
# is taken to be short-lived.
_LIFETIME = f"max_over_time(({_PROBED} - time())[14d:1h] @ end())"
_IS_RENEWED = f"changes({_PROBED}[14d:1h] @ end()) > 0"
_MANAGED = "$certmanager_certificate_expiration_timestamp_seconds"

CERTIFICATES = (
    _certificates(
        "certificate (blackbox exporter)",
        _PROBED,
        PROBED_HOST,
        "probe_ssl_",
        # After expiry the handshake fails and the probe stops reporting the date, so use the last
        # one.
        expiry=f"{_PROBED} or (last_over_time({_PROBED}[6h]) and probe_success == 0)",
        not_due=f"({_PROBED} - time() > ({_LIFETIME} < {14 * DAY}) / 4 and {_IS_RENEWED})",
    ),
    _certificates(
        "certificate (cert-manager)",
        _MANAGED,
        by_label("name"),
        "certmanager_certificate_",
        not_due="certmanager_certificate_renewal_timestamp_seconds > time() - 600",
        reporter="other",
    ),
    _by_lifetime(
        "certificate (x509 exporter)",
        "x509_cert",
        by_label("secret_name", "filepath", "subject_CN"),
    ),
    _by_lifetime("certificate (ssl exporter)", "ssl_cert", PROBED_HOST),
    _by_lifetime("certificate file (ssl exporter)", "ssl_file_cert", by_label("file")),
    _by_lifetime("certificate secret (ssl exporter)", "ssl_kubernetes_cert", by_label("secret")),
)
