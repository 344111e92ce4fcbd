"""The walk over a query's tree, on which the limits on namespaces depend."""

import promql_parser
from hypothesis import given
from hypothesis import strategies as st

from stores.prometheus.promql import nodes_of, parse_promql

FORMS = (
    "sum by (job) ({0})",
    "topk(scalar({0}), {1})",
    'count_values("value", {0})',
    "({0} or {1})",
    "(-{0} * 2)",
    "max_over_time(({0})[5m:1m] offset 1h)",
    'label_replace({0}, "a", "b", "", "")',
    "clamp_min({0}, scalar({1}))",
)
VECTORS = st.recursive(
    st.sampled_from(["up", '{job="a"} @ 5', "rate(requests_total[1m])", "vector(time())"]),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=6,
)


@given(VECTORS)
def test_the_nodes_are_those_that_the_parser_walks(query):
    tree, walked = parse_promql(query), []
    promql_parser.walk(tree, walked.append)

    assert [(type(each), str(each)) for each in nodes_of(tree)] == [
        (type(each), str(each)) for each in walked
    ]
