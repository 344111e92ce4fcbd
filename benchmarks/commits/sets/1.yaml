- name: python-checkout-keyerror
  service: checkout
  points_into_code: true
  path: services/checkout
  files:
    services/checkout/app/pricing.py: |
      import logging
      from decimal import Decimal

      from .catalog import fetch_prices

      log = logging.getLogger(__name__)
      CENT = Decimal("0.01")


      def load_prices(items, currency):
          skus = [item.sku for item in items]
          rows = fetch_prices(skus, currency)
          return {row["sku"]: Decimal(row["amount"]) for row in rows}


      def shipping(subtotal):
          if subtotal >= 50:
              return Decimal(0)
          return Decimal("4.90")


      def total(items, currency):
          prices = load_prices(items, currency)
          subtotal = Decimal(0)
          for item in items:
              subtotal += prices[item.sku] * item.quantity
          log.debug("priced cart")
          return (subtotal + shipping(subtotal)).quantize(CENT)
    services/checkout/app/cart.py: |
      from . import pricing, store


      def checkout(cart_id):
          cart = store.load(cart_id)
          if not cart.items:
              raise ValueError("empty")
          amount = pricing.total(cart.items, cart.currency)
          return store.create_order(cart, amount)
    services/checkout/tests/test_pricing.py: |
      from app.pricing import shipping


      def test_free_shipping():
          assert shipping(80) == 0
    services/quotes/app/pricing.py: |
      VALID_DAYS = 14
  commits:
  - filler: 11
    in: services/quotes/app
    suffix: .py
  - message: Raise free shipping threshold (#401)
    edits:
    - file: services/checkout/app/pricing.py
      old: '>= 50'
      new: '>= 60'
    id: c1
    author: dev-f
  - message: |-
      Skip catalog lookups for gifts (#412)

      They make up a third of catalog traffic during campaigns.
    edits:
    - file: services/checkout/app/pricing.py
      old: for item in items]
      new: for item in items if not item.is_gift]
    id: c2
    author: dev-e
  - filler: 14
    in: services/checkout/app/reports
    suffix: .py
  - message: Clearer empty cart message (#420)
    edits:
    - file: services/checkout/app/cart.py
      old: '"empty"'
      new: '"cart has no items"'
    id: c3
    author: dev-d
  - message: Log cart size (#423)
    edits:
    - file: services/checkout/app/pricing.py
      old: '"priced cart"'
      new: '"priced %d items", len(items)'
    id: c4
    author: dev-c
  - message: Extend quote validity (#425)
    edits:
    - file: services/quotes/app/pricing.py
      old: '14'
      new: '30'
    id: c5
    author: dev-b
  - message: Test shipping boundary (#427)
    edits:
    - file: services/checkout/tests/test_pricing.py
      old: (80)
      new: (60)
    id: c6
    author: dev-a
  - filler: 7
    in: docs
    suffix: .md
  error: |
    ERROR checkout.worker checkout failed cart=81723
    Traceback (most recent call last):
      File "/usr/local/lib/python3.10/site-packages/celery/app/trace.py", line 453, in trace_task
        R = retval = fun(*args, **kwargs)
      File "/srv/app/cart.py", line 8, in checkout
        amount = pricing.total(cart.items, cart.currency)
      File "/srv/app/pricing.py", line 26, in total
        subtotal += prices[item.sku] * item.quantity
    KeyError: 'TOTE-0042'
  guilty: c2
- name: java-billing-npe
  service: billing
  points_into_code: true
  files:
    src/main/java/com/acme/billing/InvoiceService.java: |
      package com.acme.billing;

      import java.time.LocalDate;

      public class InvoiceService {
          private final TaxTable taxes;

          public InvoiceService(TaxTable taxes) {
              this.taxes = taxes;
          }

          public Invoice issue(Account account, long net) {
              Address address = addressFor(account);
              long tax = taxes.compute(address.country(), net);
              return new Invoice(account.id(), net, tax, dueDate());
          }

          private Address addressFor(Account account) {
              return account.billingAddress();
          }

          private LocalDate dueDate() {
              return LocalDate.now().plusDays(14);
          }
      }
    src/main/java/com/acme/billing/InvoiceJob.java: |
      package com.acme.billing;

      public record InvoiceJob(InvoiceService service, Account account) implements Runnable {
          public void run() {
              try {
                  service.issue(account, account.balance());
              } catch (RuntimeException e) {
                  throw new IllegalStateException("failed", e);
              }
          }
      }
    src/test/java/com/acme/billing/InvoiceServiceTest.java: |
      package com.acme.billing;

      class InvoiceServiceTest {
          static final int DAYS = 14;
      }
    gradle.properties: |
      org.gradle.caching=false
  commits:
  - filler: 60
    in: src/main/java/com/acme/billing/export
    suffix: .java
  - message: BILL-88 Net 30 terms
    edits:
    - file: src/main/java/com/acme/billing/InvoiceService.java
      old: (14)
      new: (30)
    - file: src/test/java/com/acme/billing/InvoiceServiceTest.java
      old: '14'
      new: '30'
    merge: 301
    id: c1
    author: dev-a
  - filler: 30
    in: docs
    suffix: .md
  - message: BILL-97 Tax by place of supply
    edits:
    - file: src/main/java/com/acme/billing/InvoiceService.java
      old: account.billingAddress()
      new: 'account.isBusiness() ? account.billingAddress() : account.shippingAddress()'
    merge: 322
    id: c2
    author: dev-f
  - filler: 70
    in: src/main/java/com/acme/billing/audit
    suffix: .java
  - message: Name the account in job failures
    edits:
    - file: src/main/java/com/acme/billing/InvoiceJob.java
      old: '"failed"'
      new: '"Cannot invoice " + account.id()'
    merge: 350
    id: c3
    author: dev-e
  - message: Add licence headers
    edits:
    - every: '*.java'
      prepend: |
        // Copyright Acme Ltd.
        // SPDX-License-Identifier: Apache-2.0
    id: c4
    author: dev-d
  - message: Compute due dates in UTC
    edits:
    - file: src/main/java/com/acme/billing/InvoiceService.java
      old: now()
      new: now(java.time.ZoneOffset.UTC)
    merge: 361
    id: c5
    author: dev-c
  - filler: 31
    in: docs/api
    suffix: .md
  error: "Exception in thread \"pool-2-thread-3\" java.lang.IllegalStateException: Cannot invoice 55102\n\tat com.acme.billing.InvoiceJob.run(InvoiceJob.java:10)\n\tat java.base/java.util.concurrent.ThreadPoolExecutor.runWorker(ThreadPoolExecutor.java:1144)\n\
    \tat java.base/java.util.concurrent.ThreadPoolExecutor$Worker.run(ThreadPoolExecutor.java:642)\n\tat java.base/java.lang.Thread.run(Thread.java:1583)\nCaused by: java.lang.NullPointerException: Cannot\
    \ invoke \"com.acme.billing.Address.country()\" because \"address\" is null\n\tat com.acme.billing.InvoiceService.issue(InvoiceService.java:16)\n\tat com.acme.billing.InvoiceJob.run(InvoiceJob.java:8)\n\
    \t... 3 more\n"
  guilty: c2
- name: go-meter-nil-map
  service: meter
  points_into_code: true
  files:
    internal/quota/counter.go: "package quota\n\nimport \"sync\"\n\ntype Counter struct {\n\tmu   sync.Mutex\n\thits map[string]int\n}\n\nfunc New() *Counter {\n\treturn &Counter{hits: map[string]int{}}\n\
      }\n\nfunc (c *Counter) Add(tenant string) {\n\tc.mu.Lock()\n\tdefer c.mu.Unlock()\n\tc.hits[tenant]++\n}\n\n// Reset starts a window.\nfunc (c *Counter) Reset() {\n\tc.mu.Lock()\n\tdefer c.mu.Unlock()\n\
      \tc.hits = make(map[string]int)\n}\n"
    cmd/meter/main.go: "package main\n\nimport \"acme.example/meter/internal/quota\"\n\nfunc main() {\n\tc := quota.New()\n\tgo resetHourly(c)\n\tfor ev := range subscribe(\"usage\", 100) {\n\t\tc.Add(ev.Tenant)\n\
      \t}\n}\n"
    go.mod: |
      module acme.example/meter

      go 1.22
    README.md: |
      # meter
      Counts usage.
  commits:
  - message: 'quota: presize the map'
    edits:
    - file: internal/quota/counter.go
      old: map[string]int{}
      new: make(map[string]int, 256)
    id: c1
    author: dev-b
  - message: 'quota: release memory between windows'
    edits:
    - file: internal/quota/counter.go
      old: c.hits = make(map[string]int)
      new: c.hits = nil
    id: c2
    author: dev-a
  - message: 'meter: larger event buffer'
    edits:
    - file: cmd/meter/main.go
      old: '100'
      new: '500'
    id: c3
    author: dev-f
  - message: 'quota: improve comments'
    edits:
    - file: internal/quota/counter.go
      old: type Counter
      new: |-
        // Counter tracks hits per tenant.
        type Counter
    id: c4
    author: dev-e
  - filler: 1
    in: docs
    suffix: .md
  error: "panic: assignment to entry in nil map\n\ngoroutine 1 [running]:\nacme.example/meter/internal/quota.(*Counter).Add(0xc00011a030, {0xc0001b4018, 0x8})\n\t/build/internal/quota/counter.go:18 +0x8e\n\
    main.main()\n\t/build/cmd/meter/main.go:9 +0xd4\n"
  guilty: c2
- name: typescript-profile-undefined
  service: profile
  points_into_code: true
  path: apps/profile
  route: GET /users/:id
  files:
    apps/profile/src/users/present.ts: |
      import { findUser } from './repo';

      export interface Profile {
        id: string;
        name: string;
        teams: string[];
      }

      function displayName(user: any): string {
        return user.nickname || user.name;
      }

      function teamNames(user: any): string[] {
        return user.teams.map((team: any) => team.name);
      }

      export async function getProfile(id: string): Promise<Profile | null> {
        const user = await findUser(id, { teams: true, avatar: true });
        if (!user) return null;
        return {
          id: user.id,
          name: displayName(user),
          teams: teamNames(user),
        };
      }
    apps/profile/src/users/repo.ts: |
      import { db } from '../db';

      export const findUser = (id: string, include: object) =>
        db.user.findUnique({ where: { id }, include });
    apps/profile/src/users/present.spec.ts: |
      it.todo('lists teams');
    apps/admin/src/users/present.ts: |
      export const PAGE_SIZE = 20;
    pnpm-lock.yaml: |
      lockfileVersion: '9.0'
      packages:
        pino@9.3.1: {}
  commits:
  - filler: 25
    in: apps/admin/src/widgets
    suffix: .ts
  - message: 'fix(profile): trim nicknames (#880)'
    edits:
    - file: apps/profile/src/users/present.ts
      old: user.nickname ||
      new: user.nickname?.trim() ||
    id: c1
    author: dev-c
  - message: 'perf(profile): load fewer relations (#891)'
    edits:
    - file: apps/profile/src/users/present.ts
      old: 'teams: true, avatar'
      new: avatar
    id: c2
    author: dev-b
  - filler: 20
    in: apps/profile/src/emails
    suffix: .ts
  - message: 'chore(deps): bump pino (#902)'
    edits:
    - file: pnpm-lock.yaml
      old: 9.3.1
      new: 9.4.0
    id: c3
    author: dev-a
  - message: 'style: double quotes (#905)'
    edits:
    - every: '*.ts'
      old: ''''
      new: '"'
    id: c4
    author: dev-f
  - message: 'feat(admin): show more users (#910)'
    edits:
    - file: apps/admin/src/users/present.ts
      old: '20'
      new: '50'
    id: c5
    author: dev-e
  - filler: 14
    in: docs
    suffix: .md
  error: |
    TypeError: Cannot read properties of undefined (reading 'map')
        at teamNames (/app/dist/users/present.js:9:23)
        at getProfile (/app/dist/users/present.js:18:16)
        at process.processTicksAndRejections (node:internal/process/task_queues:95:5)
  guilty: c2
- name: ruby-refunds-renamed
  service: refunds
  points_into_code: true
  route: POST /orders/:order_id/refunds
  files:
    app/services/refunder.rb: |
      class Refunder
        WINDOW_DAYS = 30

        def initialize(order)
          @order = order
        end

        def call
          return :expired if expired?

          cents = @order.total_cents - refunded_cents
          @order.refunds.create!(cents: cents)
          :ok
        end

        private

        def expired?
          @order.created_at < WINDOW_DAYS.days.ago
        end

        def refunded_cents
          @order.refunds.sum(:cents)
        end
      end
    app/controllers/refunds_controller.rb: |
      class RefundsController < ApplicationController
        def create
          order = Order.find(params[:order_id])
          result = Refunder.new(order).call
          render json: { result: result }
        end
      end
    spec/services/refunder_spec.rb: |
      RSpec.describe Refunder do
        it "refunds the remainder"
      end
    Gemfile.lock: |
      GEM
        specs:
          puma (6.4.2)
  commits:
  - filler: 8
    in: app/helpers
    suffix: .rb
  - message: Total refunds from preloaded records
    edits:
    - file: app/services/refunder.rb
      old: sum(:cents)
      new: map(&:cents).reduce(:+)
    merge: 71
    id: c1
    author: dev-d
  - filler: 6
    in: docs
    suffix: .md
  - message: Rename Refunder to RefundIssuer
    edits:
    - file: app/services/refunder.rb
      rename: app/services/refund_issuer.rb
    - file: app/services/refund_issuer.rb
      old: Refunder
      new: RefundIssuer
    - file: app/controllers/refunds_controller.rb
      old: Refunder
      new: RefundIssuer
    - file: spec/services/refunder_spec.rb
      old: Refunder
      new: RefundIssuer
    merge: 75
    id: c2
    author: dev-c
  - message: Extend holiday returns
    edits:
    - file: app/services/refund_issuer.rb
      old: = 30
      new: = 60
    id: c3
    author: dev-b
  - message: Bump puma
    edits:
    - file: Gemfile.lock
      old: 6.4.2
      new: 6.4.3
    id: c4
    author: dev-a
  - filler: 4
    in: lib/tasks
    suffix: .rb
  error: |
    TypeError (nil can't be coerced into Integer):

    app/services/refund_issuer.rb:11:in `-'
    app/services/refund_issuer.rb:11:in `call'
    app/controllers/refunds_controller.rb:4:in `create'
  guilty: c1
- name: csharp-stock-duplicate-key
  service: stock
  points_into_code: true
  files:
    src/Stock/Services/Allocator.cs: |
      namespace Stock.Services;

      public class Allocator(StockDb db, ILogger<Allocator> log)
      {
          private const int Reserve = 2;

          public bool CanFill(Order order)
          {
              var rows = Candidates(order);
              var bySku = rows.ToDictionary(r => r.Sku);
              log.LogInformation("Checking order");
              return order.Lines.All(l =>
                  bySku.TryGetValue(l.Sku, out var row)
                  && row.Count - Reserve >= l.Quantity);
          }

          private List<StockRow> Candidates(Order order)
          {
              var skus = order.Lines.Select(l => l.Sku).ToList();
              return db.Rows
                  .Where(r => r.WarehouseId == order.WarehouseId)
                  .Where(r => skus.Contains(r.Sku))
                  .ToList();
          }
      }
    src/Stock/Workers/OrderWorker.cs: |
      namespace Stock.Workers;

      public class OrderWorker(Allocator allocator)
      {
          public string Handle(Order order)
          {
              var ok = allocator.CanFill(order);
              return ok ? "ready" : "backorder";
          }
      }
    tests/AllocatorTests.cs: |
      public class AllocatorTests { }
    global.json: |
      {"sdk":{"version":"8.0.300"}}
  commits:
  - filler: 40
    in: src/Stock/Reports
    suffix: .cs
  - message: 'Merged PR 5120: Lower safety stock'
    edits:
    - file: src/Stock/Services/Allocator.cs
      old: = 2;
      new: = 1;
    id: c1
    author: dev-e
  - message: 'Merged PR 5133: Regional fulfilment'
    edits:
    - file: src/Stock/Services/Allocator.cs
      old: r.WarehouseId == order.WarehouseId
      new: r.Region == order.Region
    id: c2
    author: dev-d
  - filler: 45
    in: docs
    suffix: .md
  - message: 'Merged PR 5190: Reduce log noise'
    edits:
    - file: src/Stock/Services/Allocator.cs
      old: LogInformation
      new: LogDebug
    id: c3
    author: dev-c
  - message: 'Merged PR 5194: Update SDK'
    edits:
    - file: global.json
      old: '300'
      new: '303'
    id: c4
    author: dev-b
  - filler: 6
    in: src/Stock/Dtos
    suffix: .cs
  error: |
    fail: Stock.Workers.OrderWorker[0]
          System.ArgumentException: An item with the same key has already been added. Key: MUG-11
             at System.Collections.Generic.Dictionary`2.TryInsert(TKey key, TValue value, InsertionBehavior behavior)
             at System.Linq.Enumerable.ToDictionary[TSource,TKey](IEnumerable`1 source, Func`2 keySelector)
             at Stock.Services.Allocator.CanFill(Order order) in /src/src/Stock/Services/Allocator.cs:line 10
             at Stock.Workers.OrderWorker.Handle(Order order) in /src/src/Stock/Workers/OrderWorker.cs:line 7
  guilty: c2
- name: php-labels-lock-bump
  service: labels
  points_into_code: true
  files:
    src/LabelClient.php: |
      <?php
      namespace App;

      use GuzzleHttp\Client;

      final class LabelClient
      {
          private Client $http;

          public function __construct()
          {
              $this->http = new Client([
                  'base_uri' => getenv('CARRIER_URL'),
                  'timeout' => 5,
              ]);
          }

          public function create(array $parcel): string
          {
              $json = json_encode($parcel);
              $body = \GuzzleHttp\Psr7\stream_for($json);
              $response = $this->http->post('labels', ['body' => $body]);
              return (string) $response->getBody();
          }
      }
    public/index.php: |
      <?php
      require __DIR__ . '/../vendor/autoload.php';

      echo (new App\LabelClient())->create($_POST);
    composer.json: |
      {"require":{"guzzlehttp/guzzle":"^7.3"}}
    composer.lock: |
      {
        "packages": [
          {
            "name": "guzzlehttp/psr7",
            "version": "1.9.1"
          }
        ]
      }
  commits:
  - filler: 5
    in: src/Dto
    suffix: .php
  - message: Monthly composer update (#58)
    edits:
    - file: composer.lock
      old: 1.9.1
      new: 2.7.0
    id: c1
    author: dev-f
  - message: Give the carrier more time (#60)
    edits:
    - file: src/LabelClient.php
      old: => 5
      new: => 10
    id: c2
    author: dev-e
  - filler: 6
    in: docs
    suffix: .md
  error: |
    PHP Fatal error:  Uncaught Error: Call to undefined function GuzzleHttp\Psr7\stream_for() in /var/www/html/src/LabelClient.php:21
    Stack trace:
    #0 /var/www/html/public/index.php(4): App\LabelClient->create(Array)
    #1 {main}
      thrown in /var/www/html/src/LabelClient.php on line 21
  guilty: c1
- name: rust-ingest-log-line
  service: ingest
  points_into_code: true
  path: crates/ingest
  files:
    crates/ingest/src/decode.rs: |
      use serde::Deserialize;
      use tracing::error;

      #[derive(Debug, Deserialize)]
      pub struct Reading {
          pub device: String,
          pub value: f64,
          pub sequence: u64,
      }

      const MAX_BYTES: usize = 4096;

      pub fn decode(bytes: &[u8]) -> Option<Reading> {
          if bytes.len() > MAX_BYTES {
              return None;
          }
          match serde_json::from_slice(bytes) {
              Ok(reading) => Some(reading),
              Err(err) => {
                  error!("dropping message: {err}");
                  None
              }
          }
      }
    crates/ingest/src/lib.rs: |
      pub mod decode;
    crates/replay/src/decode.rs: |
      pub const BATCH: usize = 64;
    Cargo.toml: |
      [workspace]
      members = ["crates/*"]
  commits:
  - filler: 12
    in: crates/replay/src
    suffix: .rs
  - message: Shrink in-memory readings
    edits:
    - file: crates/ingest/src/decode.rs
      old: u64
      new: u32
    merge: 140
    id: c1
    author: dev-a
  - filler: 15
    in: docs
    suffix: .md
  - message: Accept larger payloads
    edits:
    - file: crates/ingest/src/decode.rs
      old: '4096'
      new: '8192'
    merge: 147
    id: c2
    author: dev-f
  - message: 'replay: decode bigger batches'
    edits:
    - file: crates/replay/src/decode.rs
      old: '64'
      new: '256'
    id: c3
    author: dev-e
  error: |
    2025-03-11T09:14:02.118204Z ERROR ingest::decode: crates/ingest/src/decode.rs:20: dropping message: invalid value: integer `5120034411`, expected u32 at line 1 column 52
  guilty: c1
- name: kotlin-booking-caller-changed
  service: booking
  points_into_code: true
  files:
    src/main/kotlin/com/acme/booking/Slots.kt: |
      package com.acme.booking

      import java.time.LocalTime

      data class Slot(val start: LocalTime, val minutes: Long)

      class Slots(private val hours: Hours) {
          private val length = 30L

          fun forShop(shop: Shop): List<Slot> {
              val opening = hours.parse(shop.opensAt)
              val closing = hours.parse(shop.closesAt)
              return generateSequence(opening) { it.plusMinutes(length) }
                  .takeWhile { it < closing }
                  .take(40)
                  .map { Slot(it, length) }
                  .toList()
          }

          fun label(slot: Slot): String {
              return "${slot.start} (${slot.minutes}m)"
          }
      }
    src/main/kotlin/com/acme/booking/Hours.kt: |
      package com.acme.booking

      import java.time.LocalTime

      class Hours {
          fun parse(text: String): LocalTime {
              return LocalTime.parse(text)
          }
      }
    src/test/kotlin/SlotsTest.kt: |
      class SlotsTest
    settings.gradle.kts: |
      rootProject.name = "booking"
  commits:
  - filler: 50
    in: src/main/kotlin/com/acme/booking/mail
    suffix: .kt
  - message: Use holiday closing times (#233)
    edits:
    - file: src/main/kotlin/com/acme/booking/Slots.kt
      old: shop.closesAt
      new: shop.holidayClosesAt.orEmpty()
    id: c1
    author: dev-b
  - filler: 38
    in: docs
    suffix: .md
  - message: Document Hours (#260)
    edits:
    - file: src/main/kotlin/com/acme/booking/Hours.kt
      old: class Hours
      new: |-
        /** Parses opening hours. */
        class Hours
    id: c2
    author: dev-a
  - message: Spell out minutes (#266)
    edits:
    - file: src/main/kotlin/com/acme/booking/Slots.kt
      old: '}m)'
      new: '} minutes)'
    id: c3
    author: dev-f
  - filler: 40
    in: src/main/kotlin/com/acme/booking/admin
    suffix: .kt
  error: "java.time.format.DateTimeParseException: Text '' could not be parsed at index 0\n\tat java.base/java.time.format.DateTimeFormatter.parseResolved0(DateTimeFormatter.java:2108)\n\tat java.base/java.time.format.DateTimeFormatter.parse(DateTimeFormatter.java:2010)\n\
    \tat java.base/java.time.LocalTime.parse(LocalTime.java:473)\n\tat java.base/java.time.LocalTime.parse(LocalTime.java:458)\n\tat com.acme.booking.Hours.parse(Hours.kt:8)\n\tat com.acme.booking.Slots.forShop(Slots.kt:12)\n\
    \tat kotlinx.coroutines.DispatchedTask.run(DispatchedTask.kt:104)\n"
  guilty: c1
- name: elixir-notify-change-outside-trace
  service: notify
  points_into_code: true
  files:
    lib/notify/dispatch.ex: |
      defmodule Notify.Dispatch do
        require Logger
        alias Notify.{Mailer, Preferences, Sms}

        def deliver(user, message) do
          Logger.info("delivering")

          case Preferences.channel(user) do
            :email -> Mailer.send(user.email, message)
            :sms -> Sms.send(user.phone, shorten(message))
            :none -> :ok
          end
        end

        def deliver_all(users, message) do
          Enum.each(users, fn user ->
            Task.start(__MODULE__, :deliver, [user, message])
          end)
        end

        defp shorten(message) do
          String.slice(message, 0, 140)
        end
      end
    lib/notify/preferences.ex: |
      defmodule Notify.Preferences do
        def channel(%{muted: true}), do: :none
        def channel(%{phone: nil}), do: :email
        def channel(_), do: :sms
      end
    test/notify/dispatch_test.exs: |
      defmodule Notify.DispatchTest do
        use ExUnit.Case
      end
    .tool-versions: |
      elixir 1.16.2
  commits:
  - filler: 7
    in: lib/notify/templates
    suffix: .ex
  - message: Let users pick a daily summary (#94)
    edits:
    - file: lib/notify/preferences.ex
      old: |
        do: :none
      new: |
        do: :none
          def channel(%{daily: true}), do: :daily_digest
    id: c1
    author: dev-c
  - message: Use the full SMS length (#96)
    edits:
    - file: lib/notify/dispatch.ex
      old: '140'
      new: '160'
    id: c2
    author: dev-b
  - filler: 9
    in: docs
    suffix: .md
  error: |
    10:02:41.330 [error] Task #PID<0.2811.0> started from #PID<0.2790.0> terminating
    ** (CaseClauseError) no case clause matching: :daily_digest
        (notify 1.8.0) lib/notify/dispatch.ex:8: Notify.Dispatch.deliver/2
        (elixir 1.16.2) lib/task/supervised.ex:101: Task.Supervised.invoke_mfa/2
  guilty: c1
- name: node-wishlist-route-only
  service: storefront
  points_into_code: false
  route: POST /wishlists/:id/share
  files:
    src/routes/wishlists.js: |
      const router = require('express').Router();
      const db = require('../db');

      router.get('/wishlists/:id', async (req, res) => {
        const list = await db('wishlists').where({ id: req.params.id }).first();
        if (!list) return res.sendStatus(404);
        res.json(list);
      });

      router.post('/wishlists/:id/share', async (req, res, next) => {
        try {
          const token = require('crypto').randomUUID();
          await db('shares').insert({ wishlist_id: req.params.id, token });
          res.status(201).json({ token });
        } catch (err) {
          next(err);
        }
      });

      router.delete('/wishlists/:id', async (req, res) => {
        await db('wishlists').where({ id: req.params.id }).del();
        res.sendStatus(200);
      });

      module.exports = router;
    src/routes/products.js: |
      const router = require('express').Router();
      router.get('/products/:id/share', (req, res) => res.json({ title: 'Look' }));
      module.exports = router;
    test/wishlists.test.js: |
      test.todo('shares');
    package.json: |
      {"name":"storefront"}
  commits:
  - filler: 12
    in: src/views
    suffix: .js
  - message: Expire links after a week (#310)
    edits:
    - file: src/routes/wishlists.js
      old: req.params.id, token }
      new: 'req.params.id, token, expires_at: Date.now() + 604800000 }'
    id: c1
    author: dev-d
  - message: New product share text (#314)
    edits:
    - file: src/routes/products.js
      old: Look
      new: Take a look
    id: c2
    author: dev-c
  - message: Return 204 on delete (#317)
    edits:
    - file: src/routes/wishlists.js
      old: (200)
      new: (204)
    id: c3
    author: dev-b
  - filler: 12
    in: docs
    suffix: .md
  error: |
    {"level":"error","msg":"request failed","status":500,"duration_ms":14}
  guilty: c1
- name: python-exporter-setting-only
  service: exporter
  points_into_code: false
  settings:
  - UPLOAD_TIMEOUT
  files:
    exporter/config.py: |
      import os
      from dataclasses import dataclass


      @dataclass(frozen=True)
      class Config:
          bucket: str
          timeout: float
          batch: int


      def upload_timeout():
          return float(os.getenv("UPLOAD_TIMEOUT", "30"))


      def batch_size():
          return int(os.getenv("BATCH_SIZE", "500"))


      def load():
          return Config(
              bucket=os.environ["BUCKET"],
              timeout=upload_timeout(),
              batch=batch_size(),
          )
    exporter/__init__.py: |
      __version__ = "2.3.0"
    README.md: |
      # exporter
      Uploads nightly files.
    requirements.txt: |
      boto3==1.34.10
  commits:
  - filler: 16
    in: exporter/formats
    suffix: .py
  - message: Express durations in milliseconds
    edits:
    - file: exporter/config.py
      old: '"30"))'
      new: '"30000")) / 1000'
    merge: 44
    id: c1
    author: dev-e
  - message: Larger default batches
    edits:
    - file: exporter/config.py
      old: '"500"'
      new: '"1000"'
    id: c2
    author: dev-d
  - filler: 22
    in: docs
    suffix: .md
  - message: Release 2.4.0
    edits:
    - file: exporter/__init__.py
      old: '2.3'
      new: '2.4'
    id: c3
    author: dev-c
  error: |
    2025-04-02 02:00:07 ERROR upload abandoned after 3 attempts: deadline exceeded
  guilty: c1
- name: outside-postgres-down
  service: ledger
  points_into_code: true
  path: services/ledger
  files:
    services/ledger/app/db.py: |
      import os

      import psycopg2


      def connect():
          return psycopg2.connect(os.environ["DATABASE_URL"])


      def balance(account):
          conn = connect()
          try:
              with conn.cursor() as cur:
                  cur.execute("SELECT sum(cents) FROM entries WHERE account = %s", (account,))
                  return cur.fetchone()[0] or 0
          finally:
              conn.close()
    services/reports/app/db.py: |
      CONNECT_TIMEOUT = 5
    services/ledger/README.md: |
      # ledger
      Needs Postgres.
    services/ledger/requirements.txt: |
      psycopg2==2.9.9
  commits:
  - filler: 20
    in: services/ledger/app/formats
    suffix: .py
  - message: Raise database connection timeout (#701)
    edits:
    - file: services/reports/app/db.py
      old: '5'
      new: '15'
    id: c1
    author: dev-f
  - message: Document Postgres version (#704)
    edits:
    - file: services/ledger/README.md
      old: Postgres
      new: Postgres 16
    id: c2
    author: dev-e
  - filler: 23
    in: docs
    suffix: .md
  error: |
    Traceback (most recent call last):
      File "/srv/app/db.py", line 11, in balance
        conn = connect()
      File "/srv/app/db.py", line 7, in connect
        return psycopg2.connect(os.environ["DATABASE_URL"])
      File "/usr/local/lib/python3.10/site-packages/psycopg2/__init__.py", line 122, in connect
        conn = _connect(dsn, connection_factory=connection_factory, **kwasync)
    psycopg2.OperationalError: connection to server at "ledger-db" (10.4.2.19), port 5432 failed: Connection refused
  guilty: null
- name: outside-expired-certificate
  service: rates
  points_into_code: true
  files:
    internal/fx/client.go: "package fx\n\nimport (\n\t\"encoding/json\"\n\t\"log\"\n\t\"net/http\"\n)\n\ntype Client struct {\n\tURL  string\n\tHTTP *http.Client\n}\n\nfunc (c *Client) Latest() (map[string]float64,\
      \ error) {\n\tresp, err := c.HTTP.Get(c.URL + \"/latest\")\n\tif err != nil {\n\t\tlog.Printf(\"refresh failed: %v\", err)\n\t\treturn nil, err\n\t}\n\tdefer resp.Body.Close()\n\tvar rates map[string]float64\n\
      \terr = json.NewDecoder(resp.Body).Decode(&rates)\n\treturn rates, err\n}\n"
    internal/mail/client.go: |
      package mail

      const subject = "Link expired"
    docs/tls.md: |
      Run mkcert for a local certificate.
    go.mod: |
      module acme.example/rates

      go 1.22
  commits:
  - filler: 4
    in: internal/format
    suffix: .go
  - message: 'docs: local TLS certificate setup'
    edits:
    - file: docs/tls.md
      old: mkcert
      new: mkcert localhost
    id: c1
    author: dev-a
  - message: 'mail: reword expired link subject'
    edits:
    - file: internal/mail/client.go
      old: Link expired
      new: Your link has expired
    merge: 39
    id: c2
    author: dev-f
  - filler: 2
    in: docs
    suffix: .md
  error: |
    2025/05/01 00:03:10 /build/internal/fx/client.go:17: refresh failed: Get "https://fx.vendor.example/latest": tls: failed to verify certificate: x509: certificate has expired or is not yet valid: current time 2025-05-01T00:03:10Z is after 2025-04-30T23:59:59Z
  guilty: null
- name: outside-disk-full
  service: media
  points_into_code: true
  files:
    src/main/java/com/acme/media/upload/Storage.java: |
      package com.acme.media.upload;

      import java.io.*;

      public class Storage {
          private final File root = new File("/data/uploads");

          public File save(String id, byte[] data) throws IOException {
              File target = new File(root, id);
              try (var out = new FileOutputStream(target)) {
                  out.write(data);
              }
              return target;
          }
      }
    src/main/java/com/acme/media/plans/Storage.java: |
      package com.acme.media.plans;

      public class Storage {
          public static final String LABEL = "Disk space";
      }
    README.md: |
      # media
      Stores uploads.
    settings.gradle: |
      rootProject.name = "media"
  commits:
  - filler: 40
    in: src/main/java/com/acme/media/search
    suffix: .java
  - message: Reword storage space label
    edits:
    - file: src/main/java/com/acme/media/plans/Storage.java
      old: Disk space
      new: Space left
    merge: 210
    id: c1
    author: dev-b
  - filler: 35
    in: docs
    suffix: .md
  error: "ERROR 1 --- [nio-8080-exec-4] c.a.m.upload.Storage : upload failed\njava.io.IOException: No space left on device\n\tat java.base/java.io.FileOutputStream.writeBytes(Native Method)\n\tat java.base/java.io.FileOutputStream.write(FileOutputStream.java:349)\n\
    \tat com.acme.media.upload.Storage.save(Storage.java:11)\n\tat java.base/java.lang.Thread.run(Thread.java:840)\n"
  guilty: null
- name: outside-geocoder-503
  service: delivery
  points_into_code: false
  path: apps/delivery
  route: POST /addresses/validate
  settings:
  - LOG_LEVEL
  files:
    apps/delivery/src/address.js: |
      const router = require('express').Router();
      const geocoder = require('./geocoder');

      router.post('/addresses/validate', async (req, res) => {
        const reply = await geocoder.lookup(req.body);
        if (!reply.ok) {
          req.log.error({ upstream: 'geocoder', status: reply.status }, reply.statusText);
          return res.sendStatus(502);
        }
        res.json(await reply.json());
      });

      module.exports = router;
    apps/backoffice/src/address.js: |
      exports.hint = 'Validate address';
    apps/delivery/package.json: |
      {"name":"delivery"}
    web/503.html: |
      <h1>Service Unavailable</h1>
  commits:
  - filler: 9
    in: apps/delivery/src/slots
    suffix: .js
  - message: Reword address validation hint (#150)
    edits:
    - file: apps/backoffice/src/address.js
      old: Validate address
      new: Check this address
    id: c1
    author: dev-c
  - message: Friendlier 503 page (#153)
    edits:
    - file: web/503.html
      old: Service Unavailable
      new: Back soon
    id: c2
    author: dev-b
  - filler: 10
    in: docs
    suffix: .md
  error: |
    {"level":50,"time":1746090012000,"upstream":"geocoder","status":503,"msg":"Service Unavailable"}
  guilty: null
