"""The log store for OpenSearch and Elasticsearch, which answer these requests alike.

Start at `client.py`. An index holds words and cannot run a regex over a line. So a query finds
candidates, which include every matching line, and the client then tests each. Large counts are
estimated from a sample of the candidates.
"""
