- name: python-checkout-keyerror
  service: checkout
  points_into_code: true
  files:
    services/checkout/app/cart.py: |
      import json
      import logging

      from app import prices

      log = logging.getLogger(__name__)
      MAX_ITEMS = 50


      def subtotal(cart):
          total = 0
          for item in cart["items"]:
              price = prices.lookup(item["sku"])
              total += price["cents"] * item["qty"]
          return total


      def checkout(cart):
          if len(cart["items"]) > MAX_ITEMS:
              raise ValueError("too many items")
          order = {"id": cart["id"], "total": subtotal(cart)}
          log.info("order placed")
          with open("/data/orders.jsonl", "ab", buffering=0) as spool:
              spool.write(json.dumps(order).encode() + b"\n")
          return order
    services/checkout/app/prices.py: |
      import csv

      _table = {}


      def load(path):
          with open(path) as source:
              for row in csv.DictReader(source):
                  key = row["sku"]
                  _table[key] = {"cents": int(row["cents"])}


      def lookup(sku):
          return _table[sku]


      def count():
          return len(_table)


      def search(prefix):
          found = []
          for sku in _table:
              if sku.startswith(prefix):
                  found.append(sku)
          return found
    services/admin/app/cart.py: |
      def label(cart):
          return "Cart %s" % cart["id"]
    services/checkout/tests/test_cart.py: |
      from app.cart import subtotal

      def test_empty():
          assert subtotal({"items": []}) == 0
  commits:
  - id: c1
    author: dev-a
    message: Allow larger carts (#408)
    edits:
    - file: services/checkout/app/cart.py
      old: = 50
      new: = 80
  - filler: 9
    in: services/checkout/app/reports
    suffix: .py
  - id: c2
    author: dev-d
    message: Normalise catalogue rows on import (#412)
    edits:
    - file: services/checkout/app/prices.py
      old: key = row["sku"]
      new: key = row["sku"].strip().lower()
  - filler: 9
    in: services/checkout/app/reports
    suffix: .py
  - id: c3
    author: dev-b
    message: Sort SKU suggestions (#419)
    edits:
    - file: services/checkout/app/prices.py
      old: return found
      new: return sorted(found)
  - filler: 10
    in: services/checkout/app/reports
    suffix: .py
  - id: c4
    author: dev-e
    message: 'admin: show disk space saved by cart cleanup (#421)'
    edits:
    - file: services/admin/app/cart.py
      old: def label
      new: |-
        def saved_space(rows):
            return rows * 512


        def label
  - filler: 10
    in: services/checkout/app/reports
    suffix: .py
  - id: c5
    author: dev-c
    message: Add licence headers
    edits:
    - every: '*.py'
      prepend: |
        # SPDX-License-Identifier: Apache-2.0
  - filler: 10
    in: services/checkout/app/reports
    suffix: .py
  - id: c6
    author: dev-a
    message: Tidy cart test (#423)
    edits:
    - file: services/checkout/tests/test_cart.py
      old: test_empty
      new: test_empty_cart
  - filler: 10
    in: services/checkout/app/reports
    suffix: .py
  error: |
    Traceback (most recent call last):
      File "/srv/app/cart.py", line 22, in checkout
        order = {"id": cart["id"], "total": subtotal(cart)}
      File "/srv/app/cart.py", line 14, in subtotal
        price = prices.lookup(item["sku"])
      File "/srv/app/prices.py", line 15, in lookup
        return _table[sku]
    KeyError: 'MUG-204'
  path: services/checkout
  guilty: c2
- name: python-checkout-timestamp
  service: checkout
  points_into_code: true
  files:
    services/checkout/app/cart.py: |
      import json
      import logging

      from app import prices

      log = logging.getLogger(__name__)
      MAX_ITEMS = 50


      def subtotal(cart):
          total = 0
          for item in cart["items"]:
              price = prices.lookup(item["sku"])
              total += price["cents"] * item["qty"]
          return total


      def checkout(cart):
          if len(cart["items"]) > MAX_ITEMS:
              raise ValueError("too many items")
          order = {"id": cart["id"], "total": subtotal(cart)}
          log.info("order placed")
          with open("/data/orders.jsonl", "ab", buffering=0) as spool:
              spool.write(json.dumps(order).encode() + b"\n")
          return order
    services/checkout/app/prices.py: |
      import csv

      _table = {}


      def load(path):
          with open(path) as source:
              for row in csv.DictReader(source):
                  key = row["sku"]
                  _table[key] = {"cents": int(row["cents"])}


      def lookup(sku):
          return _table[sku]


      def count():
          return len(_table)


      def search(prefix):
          found = []
          for sku in _table:
              if sku.startswith(prefix):
                  found.append(sku)
          return found
    services/admin/app/cart.py: |
      def label(cart):
          return "Cart %s" % cart["id"]
    services/checkout/tests/test_cart.py: |
      from app.cart import subtotal

      def test_empty():
          assert subtotal({"items": []}) == 0
  commits:
  - id: c1
    author: dev-b
    message: 'admin: show disk space saved by cart cleanup (#421)'
    edits:
    - file: services/admin/app/cart.py
      old: def label
      new: |-
        def saved_space(rows):
            return rows * 512


        def label
  - id: c2
    author: dev-e
    message: Record when orders are placed (#431)
    edits:
    - file: services/checkout/app/cart.py
      old: import json
      new: |-
        import datetime
        import json
    - file: services/checkout/app/cart.py
      old: '    log.info('
      new: |2-
            order["at"] = datetime.datetime.now()
            log.info(
  - id: c3
    author: dev-c
    message: Allow larger carts (#408)
    edits:
    - file: services/checkout/app/cart.py
      old: = 50
      new: = 80
  - id: c4
    author: dev-a
    message: Sort SKU suggestions (#419)
    edits:
    - file: services/checkout/app/prices.py
      old: return found
      new: return sorted(found)
  - id: c5
    author: dev-d
    message: Tidy cart test (#423)
    edits:
    - file: services/checkout/tests/test_cart.py
      old: test_empty
      new: test_empty_cart
  error: |
    Traceback (most recent call last):
      File "/srv/app/cart.py", line 26, in checkout
        spool.write(json.dumps(order).encode() + b"\n")
      File "/usr/local/lib/python3.10/json/__init__.py", line 231, in dumps
        return _default_encoder.encode(obj)
      File "/usr/local/lib/python3.10/json/encoder.py", line 199, in encode
        chunks = self.iterencode(o, _one_shot=True)
      File "/usr/local/lib/python3.10/json/encoder.py", line 257, in iterencode
        return _iterencode(o, 0)
      File "/usr/local/lib/python3.10/json/encoder.py", line 179, in default
        raise TypeError(f'Object of type {o.__class__.__name__} '
    TypeError: Object of type datetime is not JSON serializable
  path: services/checkout
  guilty: c2
- name: python-disk-full
  service: checkout
  points_into_code: true
  files:
    services/checkout/app/cart.py: |
      import json
      import logging

      from app import prices

      log = logging.getLogger(__name__)
      MAX_ITEMS = 50


      def subtotal(cart):
          total = 0
          for item in cart["items"]:
              price = prices.lookup(item["sku"])
              total += price["cents"] * item["qty"]
          return total


      def checkout(cart):
          if len(cart["items"]) > MAX_ITEMS:
              raise ValueError("too many items")
          order = {"id": cart["id"], "total": subtotal(cart)}
          log.info("order placed")
          with open("/data/orders.jsonl", "ab", buffering=0) as spool:
              spool.write(json.dumps(order).encode() + b"\n")
          return order
    services/checkout/app/prices.py: |
      import csv

      _table = {}


      def load(path):
          with open(path) as source:
              for row in csv.DictReader(source):
                  key = row["sku"]
                  _table[key] = {"cents": int(row["cents"])}


      def lookup(sku):
          return _table[sku]


      def count():
          return len(_table)


      def search(prefix):
          found = []
          for sku in _table:
              if sku.startswith(prefix):
                  found.append(sku)
          return found
    services/admin/app/cart.py: |
      def label(cart):
          return "Cart %s" % cart["id"]
    services/checkout/tests/test_cart.py: |
      from app.cart import subtotal

      def test_empty():
          assert subtotal({"items": []}) == 0
  commits:
  - id: c1
    author: dev-c
    message: 'admin: show disk space saved by cart cleanup (#421)'
    edits:
    - file: services/admin/app/cart.py
      old: def label
      new: |-
        def saved_space(rows):
            return rows * 512


        def label
  - filler: 10
    in: services/checkout/app/reports
    suffix: .py
  - id: c2
    author: dev-a
    message: Tidy cart test (#423)
    edits:
    - file: services/checkout/tests/test_cart.py
      old: test_empty
      new: test_empty_cart
  - filler: 10
    in: services/checkout/app/reports
    suffix: .py
  error: |
    Traceback (most recent call last):
      File "/srv/app/cart.py", line 24, in checkout
        spool.write(json.dumps(order).encode() + b"\n")
    OSError: [Errno 28] No space left on device
  path: services/checkout
  guilty: null
- name: java-billing-column
  service: billing
  points_into_code: true
  files:
    src/main/java/com/acme/billing/InvoiceService.java: |
      package com.acme.billing;

      import java.sql.*;
      import javax.sql.DataSource;

      public class InvoiceService {
          private final DataSource pool;

          public InvoiceService(DataSource pool) {
              this.pool = pool;
          }

          public long balance(long id) {
              String sql = "SELECT total FROM invoices WHERE id = ?";
              try (Connection c = pool.getConnection();
                   PreparedStatement q = c.prepareStatement(sql)) {
                  q.setLong(1, id);
                  ResultSet rows = q.executeQuery();
                  return rows.next() ? rows.getLong(1) : 0;
              } catch (SQLException e) {
                  throw new IllegalStateException("balance failed", e);
              }
          }

          public String number(long id) { return "INV-" + id; }
          public int dueDays() { return 30; }
      }
    src/main/resources/application.properties: |
      server.port=8080
      spring.datasource.hikari.maximum-pool-size=20
    src/test/java/com/acme/billing/InvoiceServiceTest.java: |
      package com.acme.billing;

      class InvoiceServiceTest {
      }
    docs/database.md: |
      # Database
      Invoices live in Postgres.
  commits:
  - id: c1
    author: dev-d
    message: Pad invoice numbers
    edits:
    - file: src/main/java/com/acme/billing/InvoiceService.java
      old: '"INV-" + id'
      new: String.format("INV-%08d", id)
    merge: 71
  - filler: 32
    in: src/main/java/com/acme/billing/reports
    suffix: .java
  - id: c2
    author: dev-b
    message: Document database connection failover
    edits:
    - file: docs/database.md
      old: Postgres.
      new: |-
        Postgres.
        Connections drop during failover.
  - filler: 32
    in: src/main/java/com/acme/billing/reports
    suffix: .java
  - id: c3
    author: dev-e
    message: Account for partial payments
    edits:
    - file: src/main/java/com/acme/billing/InvoiceService.java
      old: SELECT total
      new: SELECT total - paid_cents
    merge: 77
  - filler: 32
    in: src/main/java/com/acme/billing/reports
    suffix: .java
  - id: c4
    author: dev-c
    message: Test invoice number prefix
    edits:
    - file: src/test/java/com/acme/billing/InvoiceServiceTest.java
      old: |
        {
      new: |
        {
            @org.junit.jupiter.api.Test
            void prefix() { assert new InvoiceService(null).number(1).startsWith("INV"); }
  - filler: 32
    in: src/main/java/com/acme/billing/reports
    suffix: .java
  - id: c5
    author: dev-a
    message: Extend payment terms
    edits:
    - file: src/main/java/com/acme/billing/InvoiceService.java
      old: return 30
      new: return 45
  - filler: 32
    in: src/main/java/com/acme/billing/reports
    suffix: .java
  - id: c6
    author: dev-d
    message: Add licence headers
    edits:
    - every: '*.java'
      prepend: |
        // SPDX-License-Identifier: Apache-2.0
  - filler: 32
    in: src/main/java/com/acme/billing/reports
    suffix: .java
  error: "java.lang.IllegalStateException: balance failed\n\tat com.acme.billing.InvoiceService.balance(InvoiceService.java:22)\n\tat java.base/java.lang.Thread.run(Thread.java:1583)\nCaused by: org.postgresql.util.PSQLException:\
    \ ERROR: column \"paid_cents\" does not exist\n  Position: 16\n\tat org.postgresql.jdbc.PgPreparedStatement.executeQuery(PgPreparedStatement.java:137)\n\tat com.acme.billing.InvoiceService.balance(InvoiceService.java:19)\n\
    \t... 1 more\n"
  guilty: c3
- name: java-billing-setting
  service: billing
  points_into_code: false
  files:
    src/main/java/com/acme/billing/InvoiceService.java: |
      package com.acme.billing;

      import java.sql.*;
      import javax.sql.DataSource;

      public class InvoiceService {
          private final DataSource pool;

          public InvoiceService(DataSource pool) {
              this.pool = pool;
          }

          public long balance(long id) {
              String sql = "SELECT total FROM invoices WHERE id = ?";
              try (Connection c = pool.getConnection();
                   PreparedStatement q = c.prepareStatement(sql)) {
                  q.setLong(1, id);
                  ResultSet rows = q.executeQuery();
                  return rows.next() ? rows.getLong(1) : 0;
              } catch (SQLException e) {
                  throw new IllegalStateException("balance failed", e);
              }
          }

          public String number(long id) { return "INV-" + id; }
          public int dueDays() { return 30; }
      }
    src/main/resources/application.properties: |
      server.port=8080
      spring.datasource.hikari.maximum-pool-size=20
    src/test/java/com/acme/billing/InvoiceServiceTest.java: |
      package com.acme.billing;

      class InvoiceServiceTest {
      }
    docs/database.md: |
      # Database
      Invoices live in Postgres.
  commits:
  - id: c1
    author: dev-e
    message: Pad invoice numbers
    edits:
    - file: src/main/java/com/acme/billing/InvoiceService.java
      old: '"INV-" + id'
      new: String.format("INV-%08d", id)
    merge: 71
  - filler: 6
    in: src/main/java/com/acme/billing/reports
    suffix: .java
  - id: c2
    author: dev-c
    message: Let deployments tune the pool
    edits:
    - file: src/main/resources/application.properties
      old: size=20
      new: size=${DB_POOL_SIZE:20}
  - filler: 6
    in: src/main/java/com/acme/billing/reports
    suffix: .java
  - id: c3
    author: dev-a
    message: Document database connection failover
    edits:
    - file: docs/database.md
      old: Postgres.
      new: |-
        Postgres.
        Connections drop during failover.
  - filler: 7
    in: src/main/java/com/acme/billing/reports
    suffix: .java
  - id: c4
    author: dev-d
    message: Extend payment terms
    edits:
    - file: src/main/java/com/acme/billing/InvoiceService.java
      old: return 30
      new: return 45
  - filler: 7
    in: src/main/java/com/acme/billing/reports
    suffix: .java
  error: |
    ERROR HikariPool-1 - Connection is not available, request timed out after 30000ms (total=2, active=2, idle=0, waiting=41)
  settings:
  - DB_POOL_SIZE
  guilty: c2
- name: java-database-down
  service: billing
  points_into_code: true
  files:
    src/main/java/com/acme/billing/InvoiceService.java: |
      package com.acme.billing;

      import java.sql.*;
      import javax.sql.DataSource;

      public class InvoiceService {
          private final DataSource pool;

          public InvoiceService(DataSource pool) {
              this.pool = pool;
          }

          public long balance(long id) {
              String sql = "SELECT total FROM invoices WHERE id = ?";
              try (Connection c = pool.getConnection();
                   PreparedStatement q = c.prepareStatement(sql)) {
                  q.setLong(1, id);
                  ResultSet rows = q.executeQuery();
                  return rows.next() ? rows.getLong(1) : 0;
              } catch (SQLException e) {
                  throw new IllegalStateException("balance failed", e);
              }
          }

          public String number(long id) { return "INV-" + id; }
          public int dueDays() { return 30; }
      }
    src/main/resources/application.properties: |
      server.port=8080
      spring.datasource.hikari.maximum-pool-size=20
    src/test/java/com/acme/billing/InvoiceServiceTest.java: |
      package com.acme.billing;

      class InvoiceServiceTest {
      }
    docs/database.md: |
      # Database
      Invoices live in Postgres.
  commits:
  - id: c1
    author: dev-a
    message: Document database connection failover
    edits:
    - file: docs/database.md
      old: Postgres.
      new: |-
        Postgres.
        Connections drop during failover.
  - filler: 22
    in: src/main/java/com/acme/billing/reports
    suffix: .java
  - id: c2
    author: dev-d
    message: Test invoice number prefix
    edits:
    - file: src/test/java/com/acme/billing/InvoiceServiceTest.java
      old: |
        {
      new: |
        {
            @org.junit.jupiter.api.Test
            void prefix() { assert new InvoiceService(null).number(1).startsWith("INV"); }
  - filler: 23
    in: src/main/java/com/acme/billing/reports
    suffix: .java
  error: "java.lang.IllegalStateException: balance failed\n\tat com.acme.billing.InvoiceService.balance(InvoiceService.java:21)\n\tat java.base/java.lang.Thread.run(Thread.java:1583)\nCaused by: org.postgresql.util.PSQLException:\
    \ Connection to billing-db:5432 refused. Check that the hostname and port are correct and that the postmaster is accepting TCP/IP connections.\n\tat org.postgresql.Driver.connect(Driver.java:297)\n\t\
    at com.acme.billing.InvoiceService.balance(InvoiceService.java:15)\n\t... 1 more\n"
  guilty: null
- name: go-shipping-index
  service: shipping
  points_into_code: true
  files:
    internal/quote/quote.go: "package quote\n\nimport (\n\t\"fmt\"\n\t\"log\"\n\t\"net/http\"\n)\n\nvar rates = []int{450, 790, 1290}\n\nfunc band(grams int) int {\n\treturn min(grams/1000, len(rates)-1)\n\
      }\n\nfunc Serve(w http.ResponseWriter, r *http.Request) {\n\tvar grams uint16\n\tfmt.Sscan(r.FormValue(\"grams\"), &grams)\n\tcents := rates[band(int(grams))]\n\tresp, err := http.Get(\"https://carrier.example/availability\"\
      )\n\tif err != nil {\n\t\tlog.Printf(\"carrier lookup: %v\", err)\n\t\tw.WriteHeader(502)\n\t\treturn\n\t}\n\tdefer resp.Body.Close()\n\tfmt.Fprint(w, cents)\n}\n\nfunc Label() string { return \"\
      Standard\" }\n"
    cmd/api/main.go: "package main\n\nimport (\n\t\"log\"\n\t\"net/http\"\n\n\t\"acme/shipping/internal/quote\"\n)\n\nfunc main() {\n\tlog.SetFlags(log.LstdFlags | log.Lshortfile)\n\thttp.HandleFunc(\"\
      GET /quote\", quote.Serve)\n\tlog.Fatal(http.ListenAndServe(\":8080\", nil))\n}\n"
    go.mod: |
      module acme/shipping

      go 1.22
    tools/mockcarrier/quote.go: |
      package mockcarrier

      const CertificateDays = 30
  commits:
  - id: c1
    author: dev-b
    message: Update small parcel rate
    edits:
    - file: internal/quote/quote.go
      old: '450'
      new: '475'
  - filler: 16
    in: internal/reports
    suffix: .go
  - id: c2
    author: dev-e
    message: Round weights up to the next kilo
    edits:
    - file: internal/quote/quote.go
      old: min(grams/1000, len(rates)-1)
      new: min((grams+999)/1000, len(rates))
  - filler: 16
    in: internal/reports
    suffix: .go
  - id: c3
    author: dev-c
    message: Name handler file consistently
    edits:
    - file: internal/quote/quote.go
      rename: internal/quote/handler.go
  - filler: 17
    in: internal/reports
    suffix: .go
  - id: c4
    author: dev-a
    message: Reword service label
    edits:
    - file: internal/quote/handler.go
      old: '"Standard"'
      new: '"Standard delivery"'
  - filler: 17
    in: internal/reports
    suffix: .go
  - id: c5
    author: dev-d
    message: Extend mock carrier certificate expiry
    edits:
    - file: tools/mockcarrier/quote.go
      old: '30'
      new: '365'
  - filler: 17
    in: internal/reports
    suffix: .go
  error: "2025/03/11 09:14:02 server.go:3416: http: panic serving 10.2.4.7:51622: runtime error: index out of range [3] with length 3\ngoroutine 52 [running]:\nnet/http.(*conn).serve.func1()\n\t/usr/local/go/src/net/http/server.go:1898\
    \ +0xbe\npanic({0x6f21a0?, 0xc00001a1b0?})\n\t/usr/local/go/src/runtime/panic.go:770 +0x132\nacme/shipping/internal/quote.Serve({0x7a8c30, 0xc0001461c0}, 0xc000132360)\n\t/build/internal/quote/handler.go:18\
    \ +0x2c5\nnet/http.HandlerFunc.ServeHTTP(0x9b1e40?, {0x7a8c30?, 0xc0001461c0?}, 0x65a1fa?)\n\t/usr/local/go/src/net/http/server.go:2166 +0x29\n"
  guilty: c2
- name: go-shipping-timeout
  service: shipping
  points_into_code: true
  files:
    internal/quote/quote.go: "package quote\n\nimport (\n\t\"fmt\"\n\t\"log\"\n\t\"net/http\"\n)\n\nvar rates = []int{450, 790, 1290}\n\nfunc band(grams int) int {\n\treturn min(grams/1000, len(rates)-1)\n\
      }\n\nfunc Serve(w http.ResponseWriter, r *http.Request) {\n\tvar grams uint16\n\tfmt.Sscan(r.FormValue(\"grams\"), &grams)\n\tcents := rates[band(int(grams))]\n\tresp, err := http.Get(\"https://carrier.example/availability\"\
      )\n\tif err != nil {\n\t\tlog.Printf(\"carrier lookup: %v\", err)\n\t\tw.WriteHeader(502)\n\t\treturn\n\t}\n\tdefer resp.Body.Close()\n\tfmt.Fprint(w, cents)\n}\n\nfunc Label() string { return \"\
      Standard\" }\n"
    cmd/api/main.go: "package main\n\nimport (\n\t\"log\"\n\t\"net/http\"\n\n\t\"acme/shipping/internal/quote\"\n)\n\nfunc main() {\n\tlog.SetFlags(log.LstdFlags | log.Lshortfile)\n\thttp.HandleFunc(\"\
      GET /quote\", quote.Serve)\n\tlog.Fatal(http.ListenAndServe(\":8080\", nil))\n}\n"
    go.mod: |
      module acme/shipping

      go 1.22
    tools/mockcarrier/quote.go: |
      package mockcarrier

      const CertificateDays = 30
  commits:
  - id: c1
    author: dev-c
    message: Extend mock carrier certificate expiry
    edits:
    - file: tools/mockcarrier/quote.go
      old: '30'
      new: '365'
  - filler: 3
    in: internal/reports
    suffix: .go
  - id: c2
    author: dev-a
    message: Bound outbound calls
    edits:
    - file: internal/quote/quote.go
      old: var rates
      new: |-
        var client = &http.Client{Timeout: 3000}

        var rates
    - file: internal/quote/quote.go
      old: http.Get
      new: client.Get
    merge: 204
  - filler: 3
    in: internal/reports
    suffix: .go
  - id: c3
    author: dev-d
    message: Update small parcel rate
    edits:
    - file: internal/quote/quote.go
      old: '450'
      new: '475'
  - filler: 4
    in: internal/reports
    suffix: .go
  error: |
    2025/04/02 00:01:17 quote.go:23: carrier lookup: Get "https://carrier.example/availability": context deadline exceeded (Client.Timeout exceeded while awaiting headers)
  guilty: c2
- name: go-certificate-expired
  service: shipping
  points_into_code: true
  files:
    internal/quote/quote.go: "package quote\n\nimport (\n\t\"fmt\"\n\t\"log\"\n\t\"net/http\"\n)\n\nvar rates = []int{450, 790, 1290}\n\nfunc band(grams int) int {\n\treturn min(grams/1000, len(rates)-1)\n\
      }\n\nfunc Serve(w http.ResponseWriter, r *http.Request) {\n\tvar grams uint16\n\tfmt.Sscan(r.FormValue(\"grams\"), &grams)\n\tcents := rates[band(int(grams))]\n\tresp, err := http.Get(\"https://carrier.example/availability\"\
      )\n\tif err != nil {\n\t\tlog.Printf(\"carrier lookup: %v\", err)\n\t\tw.WriteHeader(502)\n\t\treturn\n\t}\n\tdefer resp.Body.Close()\n\tfmt.Fprint(w, cents)\n}\n\nfunc Label() string { return \"\
      Standard\" }\n"
    cmd/api/main.go: "package main\n\nimport (\n\t\"log\"\n\t\"net/http\"\n\n\t\"acme/shipping/internal/quote\"\n)\n\nfunc main() {\n\tlog.SetFlags(log.LstdFlags | log.Lshortfile)\n\thttp.HandleFunc(\"\
      GET /quote\", quote.Serve)\n\tlog.Fatal(http.ListenAndServe(\":8080\", nil))\n}\n"
    go.mod: |
      module acme/shipping

      go 1.22
    tools/mockcarrier/quote.go: |
      package mockcarrier

      const CertificateDays = 30
  commits:
  - id: c1
    author: dev-d
    message: Extend mock carrier certificate expiry
    edits:
    - file: tools/mockcarrier/quote.go
      old: '30'
      new: '365'
  - filler: 8
    in: internal/reports
    suffix: .go
  error: |
    2025/04/02 00:01:17 quote.go:21: carrier lookup: Get "https://carrier.example/availability": tls: failed to verify certificate: x509: certificate has expired or is not yet valid: current time 2025-04-02T00:01:17Z is after 2025-04-01T23:59:59Z
  route: GET /quote
  guilty: null
- name: node-profile-team
  service: accounts
  points_into_code: true
  files:
    src/routes/profiles.js: |
      const router = require('express').Router();
      const directory = require('../directory');

      const PAGE_SIZE = 20;

      function present(user) {
        return {
          id: user.id,
          name: user.name.trim(),
        };
      }

      router.get('/profiles/:id', async (req, res) => {
        const user = await directory.find(req.params.id);
        if (!user) return res.sendStatus(404);
        res.json(present(user));
      });

      router.put('/profiles/:id/locale', async (req, res) => {
        const locale = req.body.locale;
        if (!locale) return res.sendStatus(400);
        await directory.save(req.params.id, { locale });
        res.sendStatus(204);
      });

      router.get('/limits', (req, res) => res.json({ page: PAGE_SIZE }));
      module.exports = router;
    src/directory.js: |
      const base = 'http://directory/users/';
      exports.find = async (id) => {
        const r = await fetch(base + id);
        if (r.status >= 500) throw new Error(`directory returned ${r.status}`);
        return r.ok ? r.json() : null;
      };
      exports.save = (id, v) => fetch(base + id, { method: 'PATCH', body: JSON.stringify(v) });
    web/profiles.js: |
      export const unavailable = 'Error';
    yarn.lock: |
      ms@^2.1.2:
        version "2.1.2"
  commits:
  - id: c1
    author: dev-e
    message: Bump ms from 2.1.2 to 2.1.3 (#90)
    edits:
    - file: yarn.lock
      old: '"2.1.2"'
      new: '"2.1.3"'
  - filler: 23
    in: src/reports
    suffix: .js
  - id: c2
    author: dev-c
    message: Show team on profile cards (#91)
    edits:
    - file: src/routes/profiles.js
      old: '    id: user.id,'
      new: |2-
            id: user.id,
            team: user.team.name,
  - filler: 23
    in: src/reports
    suffix: .js
  - id: c3
    author: dev-a
    message: Raise page size (#88)
    edits:
    - file: src/routes/profiles.js
      old: = 20
      new: = 25
  - filler: 23
    in: src/reports
    suffix: .js
  - id: c4
    author: dev-d
    message: 'web: friendlier 503 text for directory (#93)'
    edits:
    - file: web/profiles.js
      old: Error
      new: Please try again shortly
  - filler: 23
    in: src/reports
    suffix: .js
  - id: c5
    author: dev-b
    message: Add licence headers
    edits:
    - every: '*.js'
      prepend: |
        // SPDX-License-Identifier: Apache-2.0
  - filler: 23
    in: src/reports
    suffix: .js
  error: |
    TypeError: Cannot read properties of null (reading 'name')
        at present (/app/src/routes/profiles.js:10:21)
        at /app/src/routes/profiles.js:18:12
        at process.processTicksAndRejections (node:internal/process/task_queues:95:5)
  guilty: c2
- name: node-locale-route
  service: accounts
  points_into_code: false
  files:
    src/routes/profiles.js: |
      const router = require('express').Router();
      const directory = require('../directory');

      const PAGE_SIZE = 20;

      function present(user) {
        return {
          id: user.id,
          name: user.name.trim(),
        };
      }

      router.get('/profiles/:id', async (req, res) => {
        const user = await directory.find(req.params.id);
        if (!user) return res.sendStatus(404);
        res.json(present(user));
      });

      router.put('/profiles/:id/locale', async (req, res) => {
        const locale = req.body.locale;
        if (!locale) return res.sendStatus(400);
        await directory.save(req.params.id, { locale });
        res.sendStatus(204);
      });

      router.get('/limits', (req, res) => res.json({ page: PAGE_SIZE }));
      module.exports = router;
    src/directory.js: |
      const base = 'http://directory/users/';
      exports.find = async (id) => {
        const r = await fetch(base + id);
        if (r.status >= 500) throw new Error(`directory returned ${r.status}`);
        return r.ok ? r.json() : null;
      };
      exports.save = (id, v) => fetch(base + id, { method: 'PATCH', body: JSON.stringify(v) });
    web/profiles.js: |
      export const unavailable = 'Error';
    yarn.lock: |
      ms@^2.1.2:
        version "2.1.2"
  commits:
  - id: c1
    author: dev-a
    message: Raise page size (#88)
    edits:
    - file: src/routes/profiles.js
      old: = 20
      new: = 25
  - filler: 3
    in: src/reports
    suffix: .js
  - id: c2
    author: dev-d
    message: Bump ms from 2.1.2 to 2.1.3 (#90)
    edits:
    - file: yarn.lock
      old: '"2.1.2"'
      new: '"2.1.3"'
  - filler: 3
    in: src/reports
    suffix: .js
  - id: c3
    author: dev-b
    message: Store canonical language tags (#97)
    edits:
    - file: src/routes/profiles.js
      old: '{ locale }'
      new: '{ locale: new Intl.Locale(locale).toString() }'
  - filler: 4
    in: src/reports
    suffix: .js
  - id: c4
    author: dev-e
    message: 'web: friendlier 503 text for directory (#93)'
    edits:
    - file: web/profiles.js
      old: Error
      new: Please try again shortly
  - filler: 4
    in: src/reports
    suffix: .js
  error: |
    {"level":"error","msg":"request failed","status":500}
  route: PUT /profiles/:id/locale
  guilty: c3
- name: node-directory-503
  service: accounts
  points_into_code: true
  files:
    src/routes/profiles.js: |
      const router = require('express').Router();
      const directory = require('../directory');

      const PAGE_SIZE = 20;

      function present(user) {
        return {
          id: user.id,
          name: user.name.trim(),
        };
      }

      router.get('/profiles/:id', async (req, res) => {
        const user = await directory.find(req.params.id);
        if (!user) return res.sendStatus(404);
        res.json(present(user));
      });

      router.put('/profiles/:id/locale', async (req, res) => {
        const locale = req.body.locale;
        if (!locale) return res.sendStatus(400);
        await directory.save(req.params.id, { locale });
        res.sendStatus(204);
      });

      router.get('/limits', (req, res) => res.json({ page: PAGE_SIZE }));
      module.exports = router;
    src/directory.js: |
      const base = 'http://directory/users/';
      exports.find = async (id) => {
        const r = await fetch(base + id);
        if (r.status >= 500) throw new Error(`directory returned ${r.status}`);
        return r.ok ? r.json() : null;
      };
      exports.save = (id, v) => fetch(base + id, { method: 'PATCH', body: JSON.stringify(v) });
    web/profiles.js: |
      export const unavailable = 'Error';
    yarn.lock: |
      ms@^2.1.2:
        version "2.1.2"
  commits:
  - id: c1
    author: dev-b
    message: 'web: friendlier 503 text for directory (#93)'
    edits:
    - file: web/profiles.js
      old: Error
      new: Please try again shortly
  - filler: 35
    in: src/reports
    suffix: .js
  - id: c2
    author: dev-e
    message: Bump ms from 2.1.2 to 2.1.3 (#90)
    edits:
    - file: yarn.lock
      old: '"2.1.2"'
      new: '"2.1.3"'
  - filler: 36
    in: src/reports
    suffix: .js
  error: |
    Error: directory returned 503
        at exports.find (/app/src/directory.js:4:30)
        at process.processTicksAndRejections (node:internal/process/task_queues:95:5)
        at async /app/src/routes/profiles.js:14:16
  guilty: null
- name: ruby-nil-discount
  service: bookings
  points_into_code: true
  files:
    app/models/booking.rb: |
      class Booking < ApplicationRecord
        CLEANING_FEE = 2500

        belongs_to :room
        belongs_to :coupon, optional: true

        def nights
          (ends_on - starts_on).to_i
        end

        def discount
          return 0 unless coupon
          coupon.cents
        end

        def total
          room.rate * nights + CLEANING_FEE - discount
        end

        def nightly_average
          total / [nights, 1].max
        end

        def reference
          "BK-#{id}"
        end
      end
    app/controllers/bookings_controller.rb: |
      class BookingsController < ApplicationController
        def show
          booking = Booking.find(params[:id])
          expires_in 30
          render json: { average: booking.nightly_average }
        end
      end
    spec/models/booking_spec.rb: |
      RSpec.describe Booking do
        it { is_expected.to respond_to(:total) }
      end
    config/routes.rb: |
      Rails.application.routes.draw do
        resources :bookings, only: :show
      end
  commits:
  - id: c1
    author: dev-c
    message: Raise cleaning fee
    edits:
    - file: app/models/booking.rb
      old: '2500'
      new: '2800'
  - filler: 8
    in: app/reports
    suffix: .rb
  - id: c2
    author: dev-a
    message: Simplify coupon handling
    edits:
    - file: app/models/booking.rb
      old: |2-
            return 0 unless coupon
            coupon.cents
      new: '    coupon&.cents'
  - filler: 8
    in: app/reports
    suffix: .rb
  - id: c3
    author: dev-d
    message: Cache booking responses longer
    edits:
    - file: app/controllers/bookings_controller.rb
      old: '30'
      new: '60'
    merge: 55
  - filler: 8
    in: app/reports
    suffix: .rb
  - id: c4
    author: dev-b
    message: Add year to references
    edits:
    - file: app/models/booking.rb
      old: BK-
      new: BK-#{starts_on.year}-
  - filler: 8
    in: app/reports
    suffix: .rb
  error: |
    TypeError (nil can't be coerced into Integer):
    /rails/app/models/booking.rb:16:in `-'
    /rails/app/models/booking.rb:16:in `total'
    /rails/app/models/booking.rb:20:in `nightly_average'
    /rails/app/controllers/bookings_controller.rb:5:in `show'
    /usr/local/bundle/gems/actionpack-7.1.3/lib/action_controller/metal/basic_implicit_render.rb:6:in `send_action'
  guilty: c2
- name: ruby-day-booking
  service: bookings
  points_into_code: true
  files:
    app/models/booking.rb: |
      class Booking < ApplicationRecord
        CLEANING_FEE = 2500

        belongs_to :room
        belongs_to :coupon, optional: true

        def nights
          (ends_on - starts_on).to_i
        end

        def discount
          return 0 unless coupon
          coupon.cents
        end

        def total
          room.rate * nights + CLEANING_FEE - discount
        end

        def nightly_average
          total / [nights, 1].max
        end

        def reference
          "BK-#{id}"
        end
      end
    app/controllers/bookings_controller.rb: |
      class BookingsController < ApplicationController
        def show
          booking = Booking.find(params[:id])
          expires_in 30
          render json: { average: booking.nightly_average }
        end
      end
    spec/models/booking_spec.rb: |
      RSpec.describe Booking do
        it { is_expected.to respond_to(:total) }
      end
    config/routes.rb: |
      Rails.application.routes.draw do
        resources :bookings, only: :show
      end
  commits:
  - id: c1
    author: dev-d
    message: Cache booking responses longer
    edits:
    - file: app/controllers/bookings_controller.rb
      old: '30'
      new: '60'
    merge: 55
  - filler: 1
    in: app/reports
    suffix: .rb
  - id: c2
    author: dev-b
    message: Add year to references
    edits:
    - file: app/models/booking.rb
      old: BK-
      new: BK-#{starts_on.year}-
  - filler: 1
    in: app/reports
    suffix: .rb
  - id: c3
    author: dev-e
    message: Tidy booking arithmetic
    edits:
    - file: app/models/booking.rb
      old: '[nights, 1].max'
      new: nights
  - filler: 1
    in: app/reports
    suffix: .rb
  - id: c4
    author: dev-c
    message: Add licence headers
    edits:
    - every: '*.rb'
      prepend: |
        # SPDX-License-Identifier: Apache-2.0
  - filler: 1
    in: app/reports
    suffix: .rb
  - id: c5
    author: dev-a
    message: Raise cleaning fee
    edits:
    - file: app/models/booking.rb
      old: '2500'
      new: '2800'
  - filler: 1
    in: app/reports
    suffix: .rb
  error: |
    ZeroDivisionError (divided by 0):
    /rails/app/models/booking.rb:22:in `/'
    /rails/app/models/booking.rb:22:in `nightly_average'
    /rails/app/controllers/bookings_controller.rb:6:in `show'
    /usr/local/bundle/gems/actionpack-7.1.3/lib/action_controller/metal/basic_implicit_render.rb:6:in `send_action'
  guilty: c3
- name: php-stock-type
  service: warehouse
  points_into_code: true
  files:
    src/Stock.php: |
      <?php

      namespace App;

      final class Stock
      {
          private const LOW = 5;

          public function reserve(array $line): array
          {
              $qty = (int) $line['qty'];
              return ['cartons' => $this->cartons($qty)];
          }

          private function cartons(int $units): int
          {
              return intdiv($units + 11, 12);
          }

          public function isLow(int $left): bool
          {
              return $left < self::LOW;
          }
      }
      // Quantities are in single units, not cartons.
    public/index.php: |
      <?php
      require __DIR__ . '/../vendor/autoload.php';
      header('Cache-Control: no-cache');
      echo json_encode((new App\Stock())->reserve($_POST));
    composer.json: |
      {"autoload":{"psr-4":{"App\\":"src/"}}}
    README.md: |
      # Warehouse
  commits:
  - id: c1
    author: dev-e
    message: Warn earlier on low stock (#31)
    edits:
    - file: src/Stock.php
      old: = 5
      new: = 8
  - filler: 7
    in: src/Reports
    suffix: .php
  - id: c2
    author: dev-c
    message: Accept quantities with thousands separators (#33)
    edits:
    - file: src/Stock.php
      old: (int) $line['qty']
      new: str_replace(',', '', $line['qty'])
  - filler: 8
    in: src/Reports
    suffix: .php
  - id: c3
    author: dev-a
    message: Never cache reservations (#35)
    edits:
    - file: public/index.php
      old: no-cache
      new: no-store
  - filler: 8
    in: src/Reports
    suffix: .php
  error: |
    PHP Fatal error:  Uncaught TypeError: App\Stock::cartons(): Argument #1 ($units) must be of type int, string given, called in /var/www/html/src/Stock.php on line 12 and defined in /var/www/html/src/Stock.php:15
    Stack trace:
    #0 /var/www/html/src/Stock.php(12): App\Stock->cartons('')
    #1 /var/www/html/public/index.php(4): App\Stock->reserve(Array)
    #2 {main}
      thrown in /var/www/html/src/Stock.php on line 15
  guilty: c2
- name: php-missing-extension
  service: warehouse
  points_into_code: true
  files:
    src/Stock.php: |
      <?php

      namespace App;

      final class Stock
      {
          private const LOW = 5;

          public function reserve(array $line): array
          {
              $qty = (int) $line['qty'];
              return ['cartons' => $this->cartons($qty)];
          }

          private function cartons(int $units): int
          {
              return intdiv($units + 11, 12);
          }

          public function isLow(int $left): bool
          {
              return $left < self::LOW;
          }
      }
      // Quantities are in single units, not cartons.
    public/index.php: |
      <?php
      require __DIR__ . '/../vendor/autoload.php';
      header('Cache-Control: no-cache');
      echo json_encode((new App\Stock())->reserve($_POST));
    composer.json: |
      {"autoload":{"psr-4":{"App\\":"src/"}}}
    README.md: |
      # Warehouse
  commits:
  - id: c1
    author: dev-a
    message: Never cache reservations (#35)
    edits:
    - file: public/index.php
      old: no-cache
      new: no-store
  - filler: 49
    in: src/Reports
    suffix: .php
  - id: c2
    author: dev-d
    message: Use exact arithmetic for packing (#40)
    edits:
    - file: src/Stock.php
      old: intdiv($units + 11, 12)
      new: (int) bcdiv((string) ($units + 11), '12')
  - filler: 49
    in: src/Reports
    suffix: .php
  - id: c3
    author: dev-b
    message: Warn earlier on low stock (#31)
    edits:
    - file: src/Stock.php
      old: = 5
      new: = 8
  - filler: 49
    in: src/Reports
    suffix: .php
  error: |
    PHP Fatal error:  Uncaught Error: Call to undefined function App\bcdiv() in /var/www/html/src/Stock.php:17
    Stack trace:
    #0 /var/www/html/src/Stock.php(12): App\Stock->cartons(24)
    #1 /var/www/html/public/index.php(4): App\Stock->reserve(Array)
    #2 {main}
      thrown in /var/www/html/src/Stock.php on line 17
  guilty: c2
