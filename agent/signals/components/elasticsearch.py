"""Elasticsearch and OpenSearch, as prometheus-community/elasticsearch_exporter reports them."""

from agent.signals.components import common
from agent.signals.components.schema import Check, Component, gauge
from agent.topology.components import server

_STATUS = "$elasticsearch_cluster_health_status"

ELASTICSEARCH = Component(
    "Elasticsearch",
    "database",
    _STATUS,
    server("elasticsearch"),
    prefixes=("elasticsearch_",),
    words=("elasticsearch", "opensearch", "elastic"),
    port=9200,
    info="$elasticsearch_clusterinfo_up",
    address_labels=("url",),
    checks=(
        common.flag(
            "down",
            "outage",
            "is down",
            # The exporter's `_up` metrics differ between versions, but in all a dead server has no
            # status.
            f"max<by>($up and on (job, instance) last_over_time({_STATUS}[6h])"
            f" unless on (job, instance) {_STATUS})",
            lasting=True,
        ),
        common.flag(
            "red",
            "outage",
            "is red: some primary shards are unassigned",
            f'max<by>({_STATUS}{{color="red"}})',
        ),
        Check(
            # A cluster of one node is always yellow.
            gauge("yellow", "yellow", floor=1),
            "warning",
            "has turned yellow: some replica shards are unassigned",
            f'max<by>({_STATUS}{{color="yellow"}})',
            rise=2,
        ),
        common.refusals(
            "refused_requests",
            "searches or writes",
            '$elasticsearch_thread_pool_rejected_count{type=~"search|write|bulk|index|get"}',
        ),
        Check(
            # At 95%, by default, Elasticsearch makes the node's indices read-only.
            gauge("full", "disk in use on its fullest node", "ratio", limit=0.95),
            "outage",
            "has a data disk that is {value} full",
            "max<by>(1 - $elasticsearch_filesystem_data_available_bytes"
            " / $elasticsearch_filesystem_data_size_bytes)",
            rule="state",
        ),
        Check(
            gauge("heap", "heap in use on its fullest node", "ratio", limit=0.92),
            "pressure",
            "has a node with {value} of its heap in use",
            'max<by>($elasticsearch_jvm_memory_used_bytes{area="heap"}'
            ' / $elasticsearch_jvm_memory_max_bytes{area="heap"})',
        ),
        common.hangs(_STATUS),
    ),
)
