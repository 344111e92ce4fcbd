- name: python-checkout-keyerror
  service: checkout
  path: services/checkout
  route: POST /cart/{id}/checkout
  points_into_code: true
  files:
    services/checkout/app/cart.py: |
      from decimal import Decimal

      from .db import query

      MAX_LINES = 50


      def load_prices(skus):
          rows = query("SELECT sku, price FROM products WHERE sku = ANY(%s)", [skus])
          return {r["sku"]: r["price"] for r in rows}


      def shipping(subtotal):
          if subtotal >= 60:
              return Decimal("0")
          return Decimal("4.90")


      def total(lines):
          if len(lines) > MAX_LINES:
              raise ValueError("cart too big")
          prices = load_prices([line["sku"] for line in lines])
          subtotal = Decimal("0")
          for line in lines:
              subtotal += prices[line["sku"]] * line["qty"]
          return subtotal + shipping(subtotal)
    services/checkout/app/views.py: |
      from flask import Blueprint
      from . import cart, store

      bp = Blueprint("cart", __name__)


      @bp.post("/cart/<id>/checkout")
      def checkout(id):
          amount = cart.total(store.lines(id))
          return {"amount": str(amount)}
    services/checkout/tests/test_cart.py: |
      from app.cart import shipping

      def test_free():
          assert shipping(80) == 0
    services/wishlist/app/cart.py: |
      MAX_SAVED = 20
    README.md: |
      # platform

      Releases are built from main by CI.
  commits:
  - filler: 12
    in: services/wishlist/app
    suffix: .py
  - id: c2
    author: dev-c
    message: Allow larger carts for trade accounts (#408)
    edits:
    - file: services/checkout/app/cart.py
      old: = 50
      new: = 120
  - id: c3
    author: dev-e
    message: Stop pricing archived products (#412)
    edits:
    - file: services/checkout/app/cart.py
      old: ANY(%s)
      new: ANY(%s) AND NOT archived
  - filler: 18
    in: services/checkout/app/reports
    suffix: .py
  - id: c5
    author: dev-d
    message: Return currency at checkout (#431)
    edits:
    - file: services/checkout/app/views.py
      old: str(amount)}
      new: 'str(amount), "currency": "EUR"}'
  - id: c6
    author: dev-a
    message: New carrier rate (#433)
    edits:
    - file: services/checkout/app/cart.py
      old: '4.90'
      new: '5.20'
  - id: c7
    author: dev-c
    message: Cover shipping threshold (#434)
    edits:
    - file: services/checkout/tests/test_cart.py
      old: (80)
      new: (60)
  - id: c8
    author: dev-e
    message: Save more cart items (#436)
    edits:
    - file: services/wishlist/app/cart.py
      old: '20'
      new: '40'
  error: |
    [2025-03-11 09:14:02,118] ERROR in app: Exception on /cart/8812/checkout [POST]
    Traceback (most recent call last):
      File "/usr/local/lib/python3.10/site-packages/flask/app.py", line 880, in full_dispatch_request
        rv = self.dispatch_request()
      File "/usr/local/lib/python3.10/site-packages/flask/app.py", line 865, in dispatch_request
        return self.ensure_sync(self.view_functions[rule.endpoint])(**view_args)  # type: ignore[no-any-return]
      File "/srv/app/views.py", line 9, in checkout
        amount = cart.total(store.lines(id))
      File "/srv/app/cart.py", line 25, in total
        subtotal += prices[line["sku"]] * line["qty"]
    KeyError: 'MUG-0412'
  guilty: c3
- name: java-billing-duplicate-key
  service: billing
  points_into_code: true
  files:
    src/main/java/com/acme/billing/InvoiceService.java: |
      package com.acme.billing;

      import java.util.*;
      import java.util.stream.Collectors;

      public class InvoiceService {
          private static final int DUE_DAYS = 14;
          private final RateRepository rates;

          public InvoiceService(RateRepository rates) {
              this.rates = rates;
          }

          Map<String, Rate> rateTable() {
              Map<String, Rate> table = new HashMap<>();
              for (Rate r : rates.orderedByStart()) table.put(r.country(), r);
              return table;
          }

          public Invoice issue(Account account) {
              Rate rate = rateTable().get(account.country());
              String title = "Invoice for " + account.name();
              return new Invoice(title, rate.apply(account.balance()), DUE_DAYS);
          }
      }
    src/main/java/com/acme/billing/InvoiceJob.java: |
      package com.acme.billing;

      import java.util.concurrent.CompletableFuture;

      public record InvoiceJob(InvoiceService service, Mailer mailer) {
          public void run(Account account) {
              var pending = CompletableFuture.supplyAsync(() -> service.issue(account));
              mailer.send(account.email(), pending.join());
          }
      }
    gradle.lockfile: |
      org.slf4j:slf4j-api:2.0.12=runtimeClasspath
    README.md: |
      # billing

      Releases are built from main by CI.
  commits:
  - id: c1
    author: dev-b
    message: Extend payment terms
    merge: 88
    edits:
    - file: src/main/java/com/acme/billing/InvoiceService.java
      old: = 14
      new: = 30
  - filler: 9
    in: docs
    suffix: .md
  - id: c3
    author: dev-a
    message: Tidy up loops with streams
    merge: 91
    edits:
    - file: src/main/java/com/acme/billing/InvoiceService.java
      old: |-
        Map<String, Rate> table = new HashMap<>();
                for (Rate r : rates.orderedByStart()) table.put(r.country(), r);
                return table;
      new: |-
        return rates.orderedByStart().stream()
                    .collect(Collectors.toMap(Rate::country, r -> r));
  - id: c4
    author: dev-c
    message: Mail the billing contact
    merge: 93
    edits:
    - file: src/main/java/com/acme/billing/InvoiceJob.java
      old: .email()
      new: .billingEmail()
  - id: c5
    author: dev-e
    message: Use legal name on invoices
    merge: 94
    edits:
    - file: src/main/java/com/acme/billing/InvoiceService.java
      old: .name()
      new: .legalName()
  - id: c6
    author: dev-b
    message: Bump slf4j
    edits:
    - file: gradle.lockfile
      old: '.12'
      new: '.13'
  - filler: 6
    in: docs/ops
    suffix: .md
  error: "2025-02-01 02:00:04.511 ERROR [scheduler-1] invoice run failed\njava.util.concurrent.CompletionException: java.lang.IllegalStateException: Duplicate key FI (attempted merging values Rate[country=FI,\
    \ pct=24.0] and Rate[country=FI, pct=25.5])\n\tat java.base/java.util.concurrent.CompletableFuture.encodeThrowable(CompletableFuture.java:315)\n\tat java.base/java.util.concurrent.CompletableFuture.completeThrowable(CompletableFuture.java:320)\n\
    \tat java.base/java.util.concurrent.CompletableFuture$AsyncSupply.run(CompletableFuture.java:1770)\n\tat java.base/java.lang.Thread.run(Thread.java:1583)\nCaused by: java.lang.IllegalStateException:\
    \ Duplicate key FI (attempted merging values Rate[country=FI, pct=24.0] and Rate[country=FI, pct=25.5])\n\tat java.base/java.util.stream.Collectors.duplicateKeyException(Collectors.java:135)\n\tat java.base/java.util.stream.ReferencePipeline.collect(ReferencePipeline.java:682)\n\
    \tat com.acme.billing.InvoiceService.rateTable(InvoiceService.java:16)\n\tat com.acme.billing.InvoiceService.issue(InvoiceService.java:20)\n\tat com.acme.billing.InvoiceJob.lambda$run$0(InvoiceJob.java:7)\n\
    \tat java.base/java.util.concurrent.CompletableFuture$AsyncSupply.run(CompletableFuture.java:1768)\n\t... 1 more\n"
  guilty: c3
- name: go-gateway-nil-map
  service: gateway
  points_into_code: true
  files:
    internal/quota/tracker.go: "package quota\n\nimport \"sync\"\n\nconst defaultLimit = 600\n\ntype Tracker struct {\n\tmu   sync.Mutex\n\tused map[string]int\n}\n\nfunc New() *Tracker {\n\treturn &Tracker{used:\
      \ map[string]int{}}\n}\n\n// Reset starts a new window.\nfunc (t *Tracker) Reset() {\n\tt.mu.Lock()\n\tdefer t.mu.Unlock()\n\tclear(t.used)\n}\n\nfunc (t *Tracker) Allow(key string) bool {\n\tt.mu.Lock()\n\
      \tdefer t.mu.Unlock()\n\tt.used[key]++\n\treturn t.used[key] <= defaultLimit\n}\n"
    internal/quota/consume.go: "package quota\n\nfunc Consume(t *Tracker, keys <-chan string, out chan<- bool) {\n\tfor k := range keys {\n\t\tout <- t.Allow(k)\n\t}\n}\n"
    internal/quota/tracker_test.go: |
      package quota

      import "testing"

      func TestNew(t *testing.T) { New() }
    go.mod: |
      module example.com/gateway

      go 1.22.1
    README.md: |
      # gateway

      Releases are built from main by CI.
  commits:
  - id: c1
    author: dev-c
    message: 'quota: raise default limit'
    edits:
    - file: internal/quota/tracker.go
      old: '600'
      new: '900'
  - id: c2
    author: dev-e
    message: 'quota: release memory between windows'
    edits:
    - file: internal/quota/tracker.go
      old: clear(t.used)
      new: t.used = nil
  - id: c3
    author: dev-b
    message: 'quota: exercise Reset'
    edits:
    - file: internal/quota/tracker_test.go
      old: '{ New() }'
      new: '{ New().Reset() }'
  - id: c4
    author: dev-d
    message: 'quota: document Allow'
    edits:
    - file: internal/quota/tracker.go
      old: func (t *Tracker) Allow
      new: |-
        // Allow counts one request for key.
        func (t *Tracker) Allow
  - id: c5
    author: dev-a
    message: Go 1.22.4
    edits:
    - file: go.mod
      old: '22.1'
      new: '22.4'
  error: "panic: assignment to entry in nil map\n\ngoroutine 34 [running]:\nexample.com/gateway/internal/quota.(*Tracker).Allow(0xc00011a040, {0xc0001b2010, 0xc})\n\t/build/internal/quota/tracker.go:27\
    \ +0x9c\nexample.com/gateway/internal/quota.Consume(0xc00011a040, 0xc000100120, 0xc000100180)\n\t/build/internal/quota/consume.go:5 +0x45\n"
  guilty: c2
- name: ts-profiles-undefined
  service: profiles
  route: GET /users/:id
  points_into_code: true
  files:
    src/profile/presenter.ts: |
      import { User } from '../types';

      const AVATAR_SIZE = 96;

      export function avatar(user: User): string {
        return `/avatars/${user.id}?s=${AVATAR_SIZE}`;
      }

      export function initials(name: string): string {
        return name.split(' ').map((p) => p[0]).join('');
      }

      export function teamNames(user: User): string[] {
        return user.teams.map((t) => t.name);
      }

      export function present(user: User) {
        return {
          id: user.id,
          name: user.name,
          initials: initials(user.name),
          avatar: avatar(user),
          teams: teamNames(user),
        };
      }
    src/profile/controller.ts: |
      import { users } from '../db';
      import { present } from './presenter';

      export async function show(req, res) {
        const user = await users.findOneOrFail({
          where: { id: req.params.id },
          relations: ['teams', 'sessions'],
        });
        res.set('Cache-Control', 'private, max-age=30');
        res.json(present(user));
      }
    src/profile/presenter.test.ts: |
      import { initials } from './presenter';
      test('initials', () => expect(initials('A B')).toBe('AB'));
    yarn.lock: |
      typeorm@^0.3.0:
        version "0.3.19"
    README.md: |
      # profiles

      Releases are built from main by CI.
  commits:
  - filler: 70
    in: src/i18n
    suffix: .ts
  - id: c2
    author: dev-a
    message: 'feat: retina avatars (#1802)'
    edits:
    - file: src/profile/presenter.ts
      old: '96'
      new: '192'
  - id: c3
    author: dev-c
    message: 'perf: drop joins from user lookup (#1840)'
    edits:
    - file: src/profile/controller.ts
      old: |2
            relations: ['teams', 'sessions'],
      new: ''
  - filler: 64
    in: src/admin
    suffix: .ts
  - id: c5
    author: dev-b
    message: 'chore: licence headers (#1901)'
    edits:
    - every: '*.ts'
      prepend: |
        // SPDX-License-Identifier: Apache-2.0
  - id: c6
    author: dev-d
    message: 'fix: uppercase initials (#1910)'
    edits:
    - file: src/profile/presenter.ts
      old: .join('')
      new: .join('').toUpperCase()
  - id: c7
    author: dev-a
    message: 'chore(deps): bump typeorm (#1915)'
    edits:
    - file: yarn.lock
      old: '.19'
      new: '.20'
  - filler: 60
    in: docs
    suffix: .md
  - id: c9
    author: dev-e
    message: 'style: double quotes (#1990)'
    edits:
    - every: '*.ts'
      old: ''''
      new: '"'
  error: |
    TypeError: Cannot read properties of undefined (reading 'map')
        at teamNames (/app/dist/profile/presenter.js:16:23)
        at present (/app/dist/profile/presenter.js:24:16)
        at show (/app/dist/profile/controller.js:12:38)
        at process.processTicksAndRejections (node:internal/process/task_queues:95:5)
  guilty: c3
- name: ruby-returns-renamed
  service: returns
  points_into_code: true
  files:
    app/services/refunder.rb: |
      class Refunder
        WINDOW_DAYS = 30

        def initialize(order)
          @order = order
        end

        def call
          return :expired if expired?

          Gateway.refund(payment.reference, amount)
          @order.update!(state: "refunded")
          :ok
        end

        private

        def expired?
          @order.created_at < WINDOW_DAYS.days.ago
        end

        def amount
          @order.total_cents
        end

        def payment
          @order.payments.last
        end
      end
    app/controllers/refunds_controller.rb: |
      class RefundsController < ApplicationController
        def create
          result = Refunder.new(Order.find(params[:order_id])).call
          render json: { result: result }
        end
      end
    Gemfile.lock: |
      GEM
        specs:
          actionpack (7.1.3)
          puma (6.4.0)
    README.md: |
      # returns

      Releases are built from main by CI.
  commits:
  - filler: 8
    in: app/helpers
    suffix: .rb
  - id: c2
    author: dev-b
    message: Never refund against a failed attempt
    edits:
    - file: app/services/refunder.rb
      old: payments.last
      new: 'payments.where(state: "captured").last'
  - filler: 14
    in: docs
    suffix: .md
  - id: c4
    author: dev-a
    message: Follow service naming convention
    edits:
    - file: app/services/refunder.rb
      rename: app/services/refund_service.rb
    - file: app/services/refund_service.rb
      old: class Refunder
      new: class RefundService
    - file: app/controllers/refunds_controller.rb
      old: Refunder
      new: RefundService
  - id: c5
    author: dev-c
    message: Holiday return window
    merge: 57
    edits:
    - file: app/services/refund_service.rb
      old: = 30
      new: = 60
  - id: c6
    author: dev-e
    message: Bump puma
    edits:
    - file: Gemfile.lock
      old: 6.4.0
      new: 6.4.2
  error: |
    F, [2025-01-07T10:22:41.090312 #8] FATAL -- : [91ac]
    [91ac] NoMethodError (undefined method `reference' for nil):
    [91ac]
    [91ac] app/services/refund_service.rb:11:in `call'
    [91ac] app/controllers/refunds_controller.rb:3:in `create'
  guilty: c2
- name: csharp-booking-empty-sequence
  service: booking
  points_into_code: true
  files:
    src/Booking/SlotFinder.cs: |
      namespace Booking;

      public class SlotFinder
      {
          private const int HorizonDays = 21;
          private readonly ICalendar _calendar;

          public SlotFinder(ICalendar calendar)
          {
              _calendar = calendar;
          }

          public Slot? Next(int clinic)
          {
              var slots = _calendar.Open(clinic, HorizonDays);
              if (slots.Count == 0) return null;

              var ordered = slots.OrderBy(s => s.Start).ToList();
              return ordered.First();
          }

          public string Label(Slot slot)
          {
              return slot.Start.ToString("g");
          }
      }
    src/Booking/SlotsController.cs: |
      namespace Booking;

      public class SlotsController(SlotFinder finder) : ControllerBase
      {
          [HttpGet("clinics/{id}/next")]
          public Slot? Get(int id) => finder.Next(id);
      }
    tests/SlotFinderTests.cs: |
      public class SlotFinderTests
      {
          [Fact] public void Builds() => new SlotFinder(new FakeCalendar());
      }
    README.md: |
      # booking

      Releases are built from main by CI.
  commits:
  - filler: 30
    in: docs
    suffix: .md
  - id: c2
    author: dev-c
    message: 'Merged PR 701: Four-week horizon'
    edits:
    - file: src/Booking/SlotFinder.cs
      old: '21'
      new: '28'
  - id: c3
    author: dev-e
    message: 'Merged PR 715: Hide staff-only appointments'
    edits:
    - file: src/Booking/SlotFinder.cs
      old: slots.OrderBy
      new: slots.Where(s => !s.StaffOnly).OrderBy
  - filler: 40
    in: src/Booking/Reports
    suffix: .cs
  - id: c5
    author: dev-d
    message: 'Merged PR 760: Long date labels'
    edits:
    - file: src/Booking/SlotFinder.cs
      old: '"g"'
      new: '"f"'
  - id: c6
    author: dev-a
    message: 'Merged PR 762: Copyright headers'
    edits:
    - every: '*.cs'
      prepend: |+
        // Copyright Acme Ltd.

  error: |
    fail: Microsoft.AspNetCore.Server.Kestrel[13]
          Connection id "0HN4A1", Request id "0HN4A1:00000002": An unhandled exception was thrown by the application.
          System.InvalidOperationException: Sequence contains no elements
             at System.Linq.ThrowHelper.ThrowNoElementsException()
             at System.Linq.Enumerable.First[TSource](IEnumerable`1 source)
             at Booking.SlotFinder.Next(Int32 clinic) in /src/src/Booking/SlotFinder.cs:line 21
             at Booking.SlotsController.Get(Int32 id) in /src/src/Booking/SlotsController.cs:line 8
             at lambda_method4(Closure, Object, Object[])
  guilty: c3
- name: php-promos-type-error
  service: promos
  points_into_code: true
  files:
    src/Coupon.php: |
      <?php
      declare(strict_types=1);

      namespace App;

      final class Coupon
      {
          private const MAX_PERCENT = 50;

          public function apply(array $row, int $cents): int
          {
              $percent = min($row['percent'], self::MAX_PERCENT);
              $off = intdiv($cents * $percent, 100);
              return $this->subtract($cents, $off);
          }

          public function normalise(string $code): string
          {
              return strtoupper($code);
          }

          private function subtract(int $cents, int $off): int
          {
              return max(0, $cents - $off);
          }
      }
    public/index.php: |
      <?php
      require __DIR__ . '/../vendor/autoload.php';
      $row = App\Db::coupon($_GET['code']);
      echo (new App\Coupon())->apply($row, (int) $_GET['cents']);
    tests/CouponTest.php: |
      <?php
      test('code', fn () => expect((new App\Coupon())->normalise('a'))->toBe('A'));
    README.md: |
      # promos

      Releases are built from main by CI.
  commits:
  - id: c1
    author: dev-b
    message: Trim pasted codes
    edits:
    - file: src/Coupon.php
      old: strtoupper($code)
      new: strtoupper(trim($code))
  - filler: 4
    in: docs
    suffix: .md
  - id: c3
    author: dev-a
    message: |-
      Round discounts to nearest cent

      Requested by finance, PROMO-218.
    edits:
    - file: src/Coupon.php
      old: intdiv($cents * $percent, 100)
      new: round($cents * $percent / 100)
  - id: c4
    author: dev-c
    message: Disable caching of quotes
    edits:
    - file: public/index.php
      old: $row =
      new: |-
        header('Cache-Control: no-store');
        $row =
  - id: c5
    author: dev-e
    message: Raise cap for sale
    edits:
    - file: src/Coupon.php
      old: = 50
      new: = 70
  - filler: 3
    in: docs/api
    suffix: .md
  error: |
    NOTICE: PHP message: PHP Fatal error:  Uncaught TypeError: App\Coupon::subtract(): Argument #2 ($off) must be of type int, float given, called in /var/www/html/src/Coupon.php on line 14 and defined in /var/www/html/src/Coupon.php:22
    Stack trace:
    #0 /var/www/html/src/Coupon.php(14): App\Coupon->subtract(1999, 200.0)
    #1 /var/www/html/public/index.php(5): App\Coupon->apply(Array, 1999)
    #2 {main}
      thrown in /var/www/html/src/Coupon.php on line 22
  guilty: c3
- name: rust-ingest-char-boundary
  service: ingest
  path: crates/ingest
  points_into_code: true
  files:
    crates/ingest/src/event.rs: |
      const MAX_TAGS: usize = 16;

      pub struct Event {
          pub title: String,
          pub tags: Vec<String>,
      }

      impl Event {
          pub fn new(title: String, mut tags: Vec<String>) -> Self {
              tags.truncate(MAX_TAGS);
              Self { title, tags }
          }

          pub fn summary(&self) -> String {
              if self.title.len() <= 12 {
                  return self.title.clone();
              }
              let head: String = self.title.chars().take(12).collect();
              format!("{head}...")
          }

          pub fn is_internal(&self) -> bool {
              self.tags.iter().any(|t| t == "internal")
          }
      }
    crates/export/src/event.rs: |
      pub const BATCH: usize = 100;
    Cargo.lock: |
      [[package]]
      name = "tokio"
      version = "1.37.0"
    README.md: |
      # platform

      Releases are built from main by CI.
  commits:
  - filler: 25
    in: crates/export/src
    suffix: .rs
  - id: c2
    author: dev-e
    message: 'ingest: fewer allocations on hot path (#233)'
    edits:
    - file: crates/ingest/src/event.rs
      old: 'let head: String = self.title.chars().take(12).collect();'
      new: let head = &self.title[..12];
  - id: c3
    author: dev-b
    message: 'ingest: allow 32 tags (#235)'
    edits:
    - file: crates/ingest/src/event.rs
      old: = 16
      new: = 32
  - id: c4
    author: dev-d
    message: 'export: bigger batches (#236)'
    edits:
    - file: crates/export/src/event.rs
      old: '100'
      new: '500'
  - filler: 20
    in: docs
    suffix: .md
  - id: c6
    author: dev-c
    message: cargo update (#260)
    edits:
    - file: Cargo.lock
      old: '37'
      new: '38'
  error: |
    thread 'tokio-runtime-worker' panicked at crates/ingest/src/event.rs:18:31:
    byte index 12 is not a char boundary; it is inside 'é' (bytes 11..13) of `Commande créée`
    note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
  guilty: c2
- name: kotlin-parcels-enum
  service: parcels
  points_into_code: true
  files:
    src/main/kotlin/com/acme/parcels/Tracking.kt: |
      package com.acme.parcels

      class Tracking(private val repo: ScanRepository) {
          private val pageSize = 20

          fun history(id: String): List<Scan> {
              val result = mutableListOf<Scan>()
              for (row in repo.scans(id, pageSize)) {
                  result.add(toScan(row))
              }
              return result
          }

          fun link(id: String): String {
              return "/track/$id"
          }

          private fun toScan(row: ScanRow): Scan {
              return Scan(
                  at = row.createdAt,
                  depot = row.depot,
                  status = Status.valueOf(row.status),
              )
          }
      }
    src/main/kotlin/com/acme/parcels/Status.kt: |
      package com.acme.parcels

      enum class Status {
          CREATED,
          IN_DEPOT,
          DELIVERED,
      }
    gradle.properties: |
      kotlinVersion=1.9.22
    README.md: |
      # parcels

      Releases are built from main by CI.
  commits:
  - filler: 10
    in: docs
    suffix: .md
  - id: c2
    author: dev-a
    message: Show longer histories
    merge: 301
    edits:
    - file: src/main/kotlin/com/acme/parcels/Tracking.kt
      old: '20'
      new: '50'
  - id: c3
    author: dev-c
    message: Align names with carrier glossary
    merge: 304
    edits:
    - file: src/main/kotlin/com/acme/parcels/Status.kt
      old: IN_DEPOT
      new: AT_HUB
  - id: c4
    author: dev-e
    message: Short links for SMS
    merge: 306
    edits:
    - file: src/main/kotlin/com/acme/parcels/Tracking.kt
      old: /track/
      new: /t/
  - filler: 15
    in: docs/carriers
    suffix: .md
  error: "12:40:17.221 [eventLoopGroupProxy-4-2] ERROR Application - Unhandled: GET - /parcels/PX81/history\njava.lang.IllegalArgumentException: No enum constant com.acme.parcels.Status.IN_DEPOT\n\tat java.base/java.lang.Enum.valueOf(Enum.java:293)\n\
    \tat com.acme.parcels.Status.valueOf(Status.kt)\n\tat com.acme.parcels.Tracking.toScan(Tracking.kt:22)\n\tat com.acme.parcels.Tracking.history(Tracking.kt:9)\n\tat io.ktor.server.routing.Route$buildPipeline$1$1.invokeSuspend(Route.kt:116)\n"
  guilty: c3
- name: go-inventory-log-line
  service: inventory
  points_into_code: true
  files:
    internal/store/stock.go: "package store\n\nimport (\n\t\"context\"\n\t\"database/sql\"\n\t\"log\"\n\t\"time\"\n)\n\nconst timeout = 2 * time.Second\n\ntype Store struct{ db *sql.DB }\n\nfunc (s *Store)\
      \ Get(ctx context.Context, id string) (int, error) {\n\tctx, cancel := context.WithTimeout(ctx, timeout)\n\tdefer cancel()\n\trow := s.db.QueryRowContext(ctx, \"SELECT qty FROM stock WHERE sku = $1\"\
      , id)\n\tvar n int\n\tif err := row.Scan(&n); err != nil {\n\t\tlog.Printf(\"read stock %s: %v\", id, err)\n\t\treturn 0, err\n\t}\n\treturn n, nil\n}\n\nfunc (s *Store) Close() error { return s.db.Close()\
      \ }\n"
    go.mod: |
      module example.com/inventory

      go 1.22
    migrations/001.sql: |
      CREATE TABLE stock (sku text PRIMARY KEY, qty int NOT NULL);
    README.md: |
      # inventory

      Releases are built from main by CI.
  commits:
  - filler: 6
    in: docs
    suffix: .md
  - id: c2
    author: dev-b
    message: Subtract reservations from availability (#77)
    edits:
    - file: internal/store/stock.go
      old: SELECT qty
      new: SELECT qty - reserved
    - file: migrations/002.sql
      create: |
        ALTER TABLE stock ADD COLUMN reserved int;
  - id: c3
    author: dev-d
    message: Allow slower replicas (#79)
    edits:
    - file: internal/store/stock.go
      old: 2 * time
      new: 3 * time
  - id: c4
    author: dev-a
    message: Document Close (#80)
    edits:
    - file: internal/store/stock.go
      old: func (s *Store) Close
      new: |-
        // Close releases the pool.
        func (s *Store) Close
  - filler: 7
    in: docs/api
    suffix: .md
  error: |
    2025/04/02 08:01:55 stock.go:20: read stock A-118: sql: Scan error on column index 0, name "?column?": converting NULL to int is unsupported
  guilty: c2
- name: node-helpdesk-route-only
  service: helpdesk
  route: GET /tickets/:id/export
  points_into_code: false
  files:
    src/routes/tickets.js: |
      const router = require('express').Router();
      const db = require('../db');

      const PAGE = 25;

      router.get('/tickets', async (req, res) => {
        const rows = await db('tickets').limit(PAGE);
        res.json(rows);
      });

      router.post('/tickets', async (req, res) => {
        const [row] = await db('tickets').insert({ title: req.body.title }).returning('*');
        res.status(201).json(row);
      });

      router.get('/tickets/:id/export', async (req, res) => {
        const row = await db('tickets').where({ id: req.params.id }).first();
        if (!row) return res.sendStatus(404);
        res.type('text/csv');
        res.send([row.id, row.title].join(','));
      });

      router.get('/health', (req, res) => res.send('ok'));

      module.exports = router;
    src/export/users.js: |
      module.exports = { columns: ['id'] };
    package.json: |
      {"name":"helpdesk","dependencies":{"express":"5.1.0"}}
    README.md: |
      # helpdesk

      Releases are built from main by CI.
  commits:
  - filler: 11
    in: src/macros
    suffix: .js
  - id: c2
    author: dev-c
    message: Include closing date in CSV (#520)
    edits:
    - file: src/routes/tickets.js
      old: row.title]
      new: row.title, row.closed_at.toISOString()]
  - id: c3
    author: dev-e
    message: Longer list pages (#522)
    edits:
    - file: src/routes/tickets.js
      old: '25'
      new: '50'
  - id: c4
    author: dev-b
    message: Export user emails (#523)
    edits:
    - file: src/export/users.js
      old: '''id'''
      new: '''id'', ''email'''
  - filler: 9
    in: docs
    suffix: .md
  error: |
    {"level":"error","msg":"request failed","status":500,"duration_ms":14}
  guilty: c2
- name: python-search-setting-only
  service: search
  settings:
  - DB_POOL_SIZE
  points_into_code: false
  files:
    deploy/values.yaml: |
      replicas: 3
      image:
        repository: acme/search
      env:
        LOG_LEVEL: info
        DB_POOL_SIZE: "20"
        RESULT_LIMIT: "50"
      resources:
        limits:
          memory: 512Mi
    search/config.py: |
      import os

      POOL = int(os.environ["DB_POOL_SIZE"])
      LANGS = ["en"]
    search/pool.py: |
      WORKERS = 4  # indexing threads
    README.md: |
      # search

      Releases are built from main by CI.
  commits:
  - filler: 7
    in: search/synonyms
    suffix: .py
  - id: c2
    author: dev-d
    message: More memory headroom
    edits:
    - file: deploy/values.yaml
      old: 512Mi
      new: 768Mi
  - id: c3
    author: dev-a
    message: Cut idle connections ahead of database downsizing
    edits:
    - file: deploy/values.yaml
      old: '"20"'
      new: '"2"'
  - id: c4
    author: dev-c
    message: Add German
    edits:
    - file: search/config.py
      old: '"en"'
      new: '"en", "de"'
  - id: c5
    author: dev-e
    message: Clarify pool comment
    edits:
    - file: search/pool.py
      old: indexing
      new: offline indexing
  - filler: 8
    in: docs
    suffix: .md
  error: |
    2025-05-06T13:02:11Z ERROR request failed: couldn't get a connection after 30.00 sec
  guilty: c3
- name: go-loyalty-database-down
  service: loyalty
  path: services/loyalty
  points_into_code: true
  files:
    services/loyalty/store/store.go: "package store\n\nimport (\n\t\"context\"\n\t\"database/sql\"\n\t\"log\"\n\t\"time\"\n)\n\nconst timeout = 2 * time.Second\n\ntype Store struct{ db *sql.DB }\n\nfunc\
      \ (s *Store) Get(ctx context.Context, id string) (int, error) {\n\tctx, cancel := context.WithTimeout(ctx, timeout)\n\tdefer cancel()\n\trow := s.db.QueryRowContext(ctx, \"SELECT points FROM members\
      \ WHERE id = $1\", id)\n\tvar n int\n\tif err := row.Scan(&n); err != nil {\n\t\tlog.Printf(\"read points %s: %v\", id, err)\n\t\treturn 0, err\n\t}\n\treturn n, nil\n}\n\nfunc (s *Store) Close()\
      \ error { return s.db.Close() }\n"
    services/audit/store/store.go: |
      package store

      const maxConnections = 5
    go.mod: |
      module example.com/platform

      go 1.22
    README.md: |
      # platform

      Releases are built from main by CI.
  commits:
  - filler: 15
    in: services/audit/rules
    suffix: .go
  - id: c2
    author: dev-e
    message: 'audit: fix refused database connections (#96)'
    edits:
    - file: services/audit/store/store.go
      old: '5'
      new: '15'
  - filler: 12
    in: services/loyalty/docs
    suffix: .md
  error: |
    2025/06/09 03:12:40 store.go:20: read points m-771: dial tcp 10.4.2.19:5432: connect: connection refused
  guilty: null
- name: python-archiver-disk-full
  service: archiver
  points_into_code: true
  files:
    archiver/writer.py: |
      import json
      import logging
      import os

      log = logging.getLogger(__name__)


      def validate(item):
          if "id" not in item:
              raise ValueError("id is required")


      def encode(item):
          return json.dumps(item, sort_keys=True).encode()


      def deliver(item):
          fd = os.open(f"/data/{item['id']}.json", os.O_WRONLY | os.O_CREAT)
          try:
              os.write(fd, encode(item))
          finally:
              os.close(fd)


      def process(items):
          for item in items:
              validate(item)
              deliver(item)  # the queue retries failures
              log.info("delivered %s", item["id"])
    tools/report/writer.py: |
      SEPARATOR = ","
    tests/test_writer.py: |
      from archiver.writer import encode

      def test_encode():
          assert encode({})
    README.md: |
      # archiver

      Releases are built from main by CI.
  commits:
  - id: c1
    author: dev-d
    message: Add space after separator in report writer
    edits:
    - file: tools/report/writer.py
      old: '","'
      new: '", "'
  - filler: 6
    in: docs
    suffix: .md
  - id: c3
    author: dev-c
    message: Tighten writer test
    edits:
    - file: tests/test_writer.py
      old: encode({})
      new: encode({}) == b"{}"
  error: |
    Traceback (most recent call last):
      File "/usr/local/lib/python3.10/concurrent/futures/thread.py", line 58, in run
        result = self.fn(*self.args, **self.kwargs)
      File "/app/archiver/writer.py", line 28, in process
        deliver(item)  # the queue retries failures
      File "/app/archiver/writer.py", line 20, in deliver
        os.write(fd, encode(item))
    OSError: [Errno 28] No space left on device
  guilty: null
- name: node-academy-expired-certificate
  service: academy
  route: GET /courses
  points_into_code: false
  files:
    src/routes/courses.js: |
      const router = require('express').Router();
      const db = require('../db');

      const PAGE = 25;

      router.get('/courses', async (req, res) => {
        const rows = await db('courses').limit(PAGE);
        res.json(rows);
      });

      router.post('/courses', async (req, res) => {
        const [row] = await db('courses').insert({ title: req.body.title }).returning('*');
        res.status(201).json(row);
      });

      router.get('/courses/:id/export', async (req, res) => {
        const row = await db('courses').where({ id: req.params.id }).first();
        if (!row) return res.sendStatus(404);
        res.type('text/csv');
        res.send([row.id, row.title].join(','));
      });

      router.get('/health', (req, res) => res.send('ok'));

      module.exports = router;
    src/pdf/certificate.js: |
      exports.footer = (c) => `Valid until ${c.expires}`;
    yarn.lock: |
      prettier@^3.0.0:
        version "3.2.4"
    README.md: |
      # academy

      Releases are built from main by CI.
  commits:
  - filler: 20
    in: src/quizzes
    suffix: .js
  - id: c2
    author: dev-b
    message: Mark expired certificates on PDF (#144)
    edits:
    - file: src/pdf/certificate.js
      old: '`Valid'
      new: 'c.expired ? ''Certificate has expired'' : `Valid'
  - id: c3
    author: dev-d
    message: Bump prettier (#145)
    edits:
    - file: yarn.lock
      old: '2.4'
      new: '2.5'
  - filler: 19
    in: docs
    suffix: .md
  error: |
    Error: certificate has expired
        at TLSSocket.onConnectSecure (node:_tls_wrap:1674:34)
        at TLSSocket.emit (node:events:519:28)
        at TLSSocket._finishInit (node:_tls_wrap:1085:8)
        at ssl.onhandshakedone (node:_tls_wrap:871:12) {
      code: 'CERT_HAS_EXPIRED'
    }
  guilty: null
- name: python-notify-upstream-503
  service: notify
  path: services/notify
  points_into_code: true
  files:
    services/notify/app/client.py: |
      import json
      import logging
      import requests

      log = logging.getLogger(__name__)


      def validate(item):
          if "id" not in item:
              raise ValueError("id is required")


      def encode(item):
          return json.dumps(item, sort_keys=True).encode()


      def deliver(item):
          response = requests.post("https://sms.example.com/v1/messages", data=encode(item), timeout=5)
          response.raise_for_status()


      def process(items):
          for item in items:
              validate(item)
              deliver(item)  # the queue retries failures
              log.info("delivered %s", item["id"])
    services/crm/app/client.py: |
      RETRY_STATUSES = [502]
    services/notify/templates/sms.txt: |
      Your code: {code}
    README.md: |
      # platform

      Releases are built from main by CI.
  commits:
  - filler: 33
    in: services/crm/app
    suffix: .py
  - id: c2
    author: dev-c
    message: Retry on 503 Service Unavailable
    merge: 612
    edits:
    - file: services/crm/app/client.py
      old: '502'
      new: 502, 503
  - id: c3
    author: dev-e
    message: Reword SMS message
    merge: 615
    edits:
    - file: services/notify/templates/sms.txt
      old: Your code
      new: Your Acme code
  - filler: 24
    in: docs
    suffix: .md
  error: |
    Traceback (most recent call last):
      File "/srv/app/client.py", line 25, in process
        deliver(item)  # the queue retries failures
      File "/srv/app/client.py", line 19, in deliver
        response.raise_for_status()
      File "/usr/local/lib/python3.10/site-packages/requests/models.py", line 1024, in raise_for_status
        raise HTTPError(http_error_msg, response=self)
    requests.exceptions.HTTPError: 503 Server Error: Service Unavailable for url: https://sms.example.com/v1/messages
  guilty: null
