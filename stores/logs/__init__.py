"""Log stores: Loki, and OpenSearch or Elasticsearch.

Start at `store.py`. Callers describe a search as a `LogSearch`, and each client writes it in its
own query language. `error_lines.py` defines an error line for all of them.
"""
